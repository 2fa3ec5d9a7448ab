#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/test/unit_test.hpp>
#include <heed/core/random.hpp>
#include <heed/datasets/detail/tokenizers/token_rules.hpp>
#include <heed/datasets/metrics.hpp>
#include <heed/datasets/read.hpp>
#include <heed/datasets/segmentation.hpp>
#include <heed/datasets/tokenizer.hpp>
#include <support/needs.hpp>
#include <support/support.hpp>

BOOST_AUTO_TEST_SUITE(tokenizer)
using namespace heed;
using namespace heed::datasets;
using namespace heed::test;
using Strings = std::vector<std::string>;

std::string joined(const Strings& words, std::string_view between = " ") {
  return fmt::format("{}", fmt::join(words, between));
}

TaggedSentence sentence(std::string_view tokens, std::string text = "") {
  return {.tokens = Tokenizer().pretokenized()(tokens).surface, .text = std::move(text)};
}

Tokenizer from_texts(const Strings& texts) {
  std::vector<TextExample> examples;
  for (const auto& text : texts) examples.push_back({.text = text, .labels = {"1"}});
  return Tokenizer::learn(examples);
}

Tokenizer treebank_style() {
  return from_texts({"it 's -lrb- almost -rrb- a well-made film , but i ca n't say `` wow '' .",
                     "the writer\\/director -- who can not act -- is n't mr. right .", "a film - no more .",
                     "no .", "the no. 1 film ... of the '70s ."});
}

BOOST_AUTO_TEST_CASE(general_rules) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"Hello, world!", "Hello , world !"},
      {"I don't know, it's Bob's.", "I do n't know , it 's Bob 's ."},
      {"O'Neil won’t", "O'Neil wo n't"},
      {"(the U.S. and Dr. No)", "( the U.S. and Dr. No )"},
      {"J. Smith did, as did I. Then", "J. Smith did , as did I . Then"},
      {"See https://example.org/a_(b)?c=1, or (www.example.org).",
       "See https://example.org/a_(b)?c=1 , or ( www.example.org ) ."},
      {"Write to a.b+c@mail.example.org.", "Write to a.b+c@mail.example.org ."},
      {"$1,200.50 at 10:30, 50%", "$ 1,200.50 at 10:30 , 50 %"},
      {"so good:) or :-( <3", "so good :) or :-( <3"},
      {"What?!... well--no", "What ?!... well -- no"},
      {"bad.Really", "bad . Really"},
      {"@some_one #win #1", "@some_one #win # 1"},
      {"很好吃，iPhone12も。", "很 好 吃 ， iPhone12 も 。"},
      {"ดีมาก", "ดี ม า ก"},
      {"Привет, мир", "Привет , мир"},
      {"한국어 좋아요!", "한국어 좋아요 !"},
      {"a\u00A0b\u3000c 1\u00A0000", "a b c 1\u00A0000"},
      {"👍🏽👩\u200D💻🇫🇷🇩🇪", "👍🏽 👩\u200D💻 🇫🇷 🇩🇪"},
      {"cafe\u0301", "caf\u00E9"},
      {" \t\n", ""},
  };
  const Tokenizer general;
  for (const auto& [text, forms] : cases) BOOST_TEST(joined(general(text).forms) == forms);
}

BOOST_AUTO_TEST_CASE(tokenised_texts_teach_case_escapes_and_quotes) {
  const Tokenizer learned = treebank_style();
  BOOST_TEST(joined(learned("It isn't good.").forms) == "it is n't good .");
  BOOST_TEST(joined(learned("It isn't good.").surface) == "It is n't good .");
  BOOST_TEST(joined(learned("I cannot (ÉH) \"like\" this/that—half-baked").forms) ==
             "i can not -lrb- éh -rrb- `` like '' this\\/that -- half-baked");
  BOOST_TEST(joined(learned("Good? No.").forms) == "good ? no .");
  const std::string line = "gen. lee 's and\\/or -lrb- '80s -rrb- `` epic '' is n't no. 2 .";
  BOOST_TEST(joined(learned(line).forms) == line);
  BOOST_TEST(joined(learned("b. -rrb- good !").forms) == "b. -rrb- good !");
  BOOST_TEST(learned.form("(") == "-lrb-");
}

BOOST_AUTO_TEST_CASE(raw_texts_keep_the_general_rules) {
  std::string general = joined(Tokenizer().rules());
  general.insert(general.find("join"), "normalise 1 strip-markup 1 ");
  BOOST_TEST(joined(from_texts({"It is bad, really.", "Fine (I think)."}).rules()) == general);
  BOOST_TEST(from_texts({"it isn't bad, really."}).form("Good") == "good");
  BOOST_TEST(joined(from_texts({}).rules()) == general);
}

BOOST_AUTO_TEST_CASE(hyphens_and_clitics_follow_the_corpus) {
  const std::vector splits{sentence("A well - made , low - cost , one - off , so - so anti-war anti-tax ad"),
                           sentence("I do n't")};
  const std::vector keeps{sentence("A well-made ad"), sentence("I don't")};
  BOOST_TEST(joined(Tokenizer::learn(splits)("half-baked anti-hero isn't").forms) ==
             "half - baked anti-hero is n't");
  BOOST_TEST(joined(Tokenizer::learn(keeps)("half-baked anti-hero isn't").forms) ==
             "half-baked anti-hero isn't");
}

BOOST_AUTO_TEST_CASE(raw_text_teaches_elisions_contractions_and_abbreviations) {
  const std::vector corpus{sentence("L' eau de le lac , aujourd'hui .", "L'eau du lac, aujourd'hui."),
                           sentence("Voir chap. deux , gim me", "Voir chap. deux, gimme")};
  const Tokenizer learned = Tokenizer::learn(corpus);
  BOOST_TEST(joined(learned("l'ami du Chap. trois, aujourd'hui").surface) ==
             "l' ami de le Chap. trois , aujourd'hui");
  BOOST_TEST(joined(learned("GIMME duo").surface) == "GIM ME duo");
}

BOOST_AUTO_TEST_CASE(pretokenized_text_and_given_words_are_not_split) {
  const Tokenizer learned = treebank_style();
  BOOST_TEST(joined(learned.pretokenized()(" It isn't,\t(  好吃 a\u00A0b").forms, "|") ==
             "it|isn't,|-lrb-|好吃|a\u00A0b");
  BOOST_TEST(joined(learned.from_words({"New York", "", "\xFF"}).forms, "|") == "new york||\xFF");
  BOOST_TEST(Tokenizer().lower_cased().form("ÄB") == "äb");
}

BOOST_AUTO_TEST_CASE(unknown_rules_and_versions_are_refused) {
  BOOST_TEST(contains(error_of([] { Tokenizer(Strings{"heed-tokenizer 2"}); }), "newer Heed"));
  BOOST_TEST(contains(error_of([] { Tokenizer(Strings{}); }), "heed-tokenizer 1"));
  for (const char* rule : {"stem", "", "exception a", "replace a"}) {
    BOOST_TEST(contains(error_of([&] { Tokenizer(Strings{"heed-tokenizer 1", rule}); }), "line 2"));
  }
}

BOOST_AUTO_TEST_CASE(any_bytes_are_learned_from_saved_and_split_without_loss) {
  const Strings parts{"a", "B",   "n", "t",    "s",        "9",    "'",   "’",  ".",    "-",
                      "/", "\\",  "@", ":",    "(",        "\"",   " ",   " ",  "好",   "\u0301",
                      "İ", "www", ",", "\xFF", "\xE5\xA5", "\xC3", "://", "👩", {'\0'}, "\u200D"};
  Random random(1);
  const auto noise = [&](Index most) {
    std::string text;
    for (Index n = random.below(most); n >= 0; --n) text += parts[random.below(std::ssize(parts))];
    return text;
  };
  for (int round = 0; round < 20; ++round) {
    std::vector<TaggedSentence> corpus(40);
    for (auto& example : corpus) {
      for (int i = 0; i < 6; ++i) example.tokens.push_back(noise(3));
      if (round % 2 == 0) example.text = joined(example.tokens, "");
      if (round % 2 == 0 && contains(example.text, " ")) example = {};  // no contractions: they respell
    }
    const Tokenizer learned = Tokenizer::learn(corpus);
    const Tokenizer reloaded(learned.rules());
    BOOST_REQUIRE(reloaded.rules() == learned.rules());
    for (int i = 0; i < 100; ++i) {
      std::string text = noise(20);
      const Tokens tokens = learned(text);
      BOOST_REQUIRE(reloaded(text).forms == tokens.forms);
      BOOST_REQUIRE(std::ranges::count(tokens.forms, "") == 0);
      const std::string general = joined(Tokenizer()(text).surface, "");
      const std::string units = joined(datasets::segmentation_units(text), "");
      std::erase(text, ' ');
      BOOST_REQUIRE(general == text);
      BOOST_REQUIRE(units == text);
    }
  }
}

BOOST_AUTO_TEST_CASE(words_without_spaces_are_learned_as_tags) {
  const Strings words{"我們", "在", "2004", "年", "用", "iPhone", "圖書館", "A4紙"};
  const TaggedSentence example = datasets::segmentation_example(words);
  BOOST_TEST(joined(example.tokens) == "我 們 在 2004 年 用 iPhone 圖 書 館 A 4 紙");
  BOOST_TEST(joined(example.tags) == "B E S S S S S B M E B M E");
  BOOST_TEST(datasets::segmentation_units(joined(words, "")) == example.tokens);
  BOOST_TEST(datasets::segment(joined(words, ""), example.tags) == words);
  BOOST_TEST(joined(datasets::segment("一二 三四五", Strings{"M", "M", "E", "E", "B"})) == "一二 三 四 五");
  BOOST_TEST(error_of([] { datasets::segment("一二", Strings{"S"}); }) == "segment: 1 tags for 2 units");

  const Tokenizer chinese = Tokenizer::learn(std::vector{TaggedSentence{.tokens = words}});
  BOOST_TEST(datasets::detail::rules_of(Tokenizer(chinese.rules())).needs_segmenter);
  BOOST_TEST(!datasets::detail::rules_of(chinese.pretokenized()).needs_segmenter);
  BOOST_TEST(
      !datasets::detail::rules_of(Tokenizer::learn(std::vector{sentence("the word 好")})).needs_segmenter);
  BOOST_TEST(!datasets::detail::rules_of(from_texts({"很 好 吃 ."})).needs_segmenter);
}

BOOST_AUTO_TEST_CASE(english_web_text_is_split_as_its_treebank, *needs_real_data()) {
  // The dev file is a tenth of the training file's size, so this is quick and errs on the hard side.
  const std::string seen = test::data_path("ud-ewt/en_ewt-ud-dev.conllu");
  const std::string unseen = test::data_path("ud-ewt/en_ewt-ud-test.conllu");
  const Tokenizer learned = Tokenizer::learn(read_tagged(seen).examples);
  Matches words;
  for (const auto& example : read_tagged(unseen).examples) {
    words += match_words(example.tokens, learned(example.text).surface);
  }
  BOOST_TEST(words.expected == 25094);
  BOOST_TEST(words.f1() >= 0.97);
}

BOOST_AUTO_TEST_CASE(sentiment_treebank_lines_come_through_unchanged, *needs_real_data()) {
  const std::string train = test::data_path("sst/stsa.binary.train");
  const std::string dev = test::data_path("sst/stsa.binary.dev");
  const Tokenizer learned = Tokenizer::learn(read_labelled(train).examples);
  BOOST_TEST(joined(learned("It isn't good.").forms) == "it is n't good .");
  for (const auto& example : read_labelled(dev).examples) {
    BOOST_TEST(joined(learned(example.text).forms) == example.text);
  }
}

BOOST_AUTO_TEST_SUITE_END()
