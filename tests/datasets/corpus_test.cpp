#include <algorithm>
#include <boost/test/unit_test.hpp>
#include <heed/core/random.hpp>
#include <heed/core/threads.hpp>
#include <heed/datasets/corpus.hpp>
#include <heed/datasets/split.hpp>
#include <set>
#include <support/support.hpp>

BOOST_AUTO_TEST_SUITE(corpus)
using namespace heed;
using namespace heed::datasets;
using namespace heed::test;
using Strings = std::vector<std::string>;
using IdList = std::vector<Id>;

IdList features_of(std::string_view token, const FeatureOptions& options,
                   const datasets::detail::FeatureContext& context = {}) {
  IdList features;
  append_features(features, token, options, context);
  return features;
}

BOOST_AUTO_TEST_CASE(a_vocabulary_agrees_with_a_map) {
  Vocabulary vocabulary;
  std::map<std::string, std::pair<Id, Index>> expected;
  Random random(1);
  for (int i = 0; i < 3000; ++i) {
    const std::string word = i == 7 ? "" : std::to_string(random.below(1000));
    auto& [id, count] = expected.try_emplace(word, static_cast<Id>(expected.size()), 0).first->second;
    ++count;
    BOOST_REQUIRE(vocabulary.add(word) == id);
  }
  const Vocabulary rebuilt(vocabulary.entries());
  for (const auto& [word, entry] : expected) {
    BOOST_REQUIRE(rebuilt.id(word) == entry.first);
    BOOST_REQUIRE(vocabulary.count(entry.first) == entry.second);
  }
  BOOST_TEST(rebuilt.id("x") == no_label);
}

BOOST_AUTO_TEST_CASE(texts_are_numbered_in_order_on_any_team) {
  Random random(2);
  std::vector<TextExample> texts(900, {.text = "", .labels = {"a"}});
  std::map<std::string, Id> ids;
  IdList expected;
  for (TextExample& example : texts) {
    for (auto words = random.below(4); words > 0; --words) {
      const std::string word = std::to_string(random.below(500));
      example.text += word + ' ';
      expected.push_back(ids.try_emplace(word, static_cast<Id>(ids.size())).first->second);
    }
  }
  for (const int team : {1, 3}) {
    set_threads(team);
    const Corpus corpus = index(texts);
    BOOST_TEST(corpus.tokens == expected);
    BOOST_TEST(corpus.lengths[899] == std::ranges::count(texts.back().text, ' '));
    BOOST_TEST(corpus.forms.count(expected.back()) == std::ranges::count(expected, expected.back()));
  }
  set_threads(0);
}

BOOST_AUTO_TEST_CASE(a_vocabulary_refuses_misuse) {
  BOOST_TEST(error_of([] { Vocabulary(Strings{"a", "b", "a"}); }) ==
             "vocabulary: entries 0 and 2 are the same");
  BOOST_TEST(contains(error_of([] { Vocabulary(Strings{"a"}, Vocabulary::Unknown::yes); }), "<unk>"));
  BOOST_TEST(contains(error_of([] { Vocabulary()[0]; }), "no id 0"));
}

BOOST_AUTO_TEST_CASE(feature_hashes_never_change) {
  // Worked out apart from the library, from the recipe in docs/text.md.
  const FeatureOptions options{.buckets = 1000003,
                               .prefixes = 2,
                               .suffixes = 1,
                               .min_ngram = 4,
                               .max_ngram = 4,
                               .characters = true,
                               .shape = true,
                               .lower_case = true,
                               .bigrams = true,
                               .trigrams = true};
  BOOST_TEST(
      features_of("Él2", options, {.previous = "Of", .before_previous = "x"}) ==
      (IdList{88466, 608309, 711388, 826657, 305056, 72762, 905719, 787784, 542226, 303526, 212632, 874680}));
}

BOOST_AUTO_TEST_CASE(features_count_characters_and_see_only_their_part) {
  BOOST_TEST(features_of("好吃", {.prefixes = 5, .suffixes = 5}).size() == 4U);
  BOOST_TEST(features_of("Walking", {.suffixes = 3}) == features_of("SING", {.suffixes = 3}));
  BOOST_TEST(features_of("ab", {.prefixes = 2}) != features_of("ba", {.suffixes = 2}));
  BOOST_TEST(features_of("Covid-19", {.shape = true}) == features_of("Łódź-2000", {.shape = true}));
  BOOST_TEST(features_of("Covid", {.shape = true}) != features_of("covid", {.shape = true}));
  BOOST_TEST(features_of("a", {.lower_case = true, .bigrams = true}, {.hide_word = true}).empty());
  BOOST_TEST(features_of("", {.prefixes = 2, .max_ngram = 3, .characters = true}).empty());
  const std::string huge = std::string(5000, '\xFF') + "ing";
  BOOST_TEST(features_of(huge, {.characters = true}).size() == 64U);
  BOOST_TEST(features_of(huge, {.suffixes = 3}) == features_of("sing", {.suffixes = 3}));
}

BOOST_AUTO_TEST_CASE(feature_options_are_checked) {
  BOOST_TEST(contains(error_of([] { features_of("a", {.buckets = 0}); }), "0 buckets"));
  BOOST_TEST(contains(error_of([] { features_of("a", {.min_ngram = 0}); }), "n-grams"));
  BOOST_TEST(
      contains(error_of([] { datasets::detail::parse_features({"heed-features-fnv1a 2"}); }), "newer Heed"));
  for (const char* line : {"stems 1", "prefixes", "prefixes 1x"}) {
    BOOST_TEST(contains(error_of([&] { datasets::detail::parse_features({"heed-features-fnv1a 1", line}); }),
                        "line 2"));
  }
}

BOOST_AUTO_TEST_CASE(tagged_data_is_numbered_by_frequency_and_alphabet) {
  const std::vector<TaggedSentence> train{{.tokens = {"I", "saw", "a", "saw"}, .tags = {"P", "V", "D", "_"}},
                                          {.tokens = {"a"}, .tags = {"D"}, .fine_tags = {"DT"}},
                                          {.tokens = {"saw"}, .tags = {"N"}}};
  const Corpus indexed = datasets::index(train, {.min_count = 2});
  BOOST_TEST(indexed.words.entries() == (Strings{"<unk>", "saw", "a"}));
  BOOST_TEST(indexed.labels.entries() == (Strings{"D", "N", "P", "V"}));
  BOOST_TEST(indexed.labels.count(0) == 2);
  BOOST_TEST(indexed.targets == (IdList{2, 3, 0, no_label, 0, 1}));
  BOOST_TEST(indexed.word_of_form == (IdList{0, 1, 2}));
  BOOST_TEST(indexed.fine_targets == (IdList{-1, -1, -1, -1, 0, -1}));
  BOOST_TEST((indexed.lengths == Lengths{4, 1, 1}));

  const std::vector<TaggedSentence> uneven{{.tokens = {"a", "b"}, .tags = {"D"}}};
  BOOST_TEST(error_of([&] { datasets::index(uneven); }) == "sentence 1 has 2 tokens but 1 tags");
}

BOOST_AUTO_TEST_CASE(tagged_tokens_have_the_forms_that_they_have_in_their_sentence) {
  const std::vector<TaggedSentence> train{{.tokens = {"Call", "555", "0104"}, .tags = {"V", "N", "N"}},
                                          {.tokens = {"call", "555"}, .tags = {"V", "N"}}};
  const Tokenizer lower = Tokenizer().lower_cased();
  const Corpus plain = datasets::index(train, {.tokenizer = lower});
  BOOST_TEST(plain.forms.entries() == (Strings{"call", "555", "0104"}));
  BOOST_TEST(plain.tokens == (IdList{0, 1, 2, 0, 1}));
  BOOST_TEST(plain.forms.count(0) == 2);
  const Corpus hidden = datasets::index(train, {.tokenizer = datasets::detail::with_masking(lower)});
  BOOST_TEST(hidden.forms.entries() == (Strings{"call", "000", "0000", "555"}));
}

BOOST_AUTO_TEST_CASE(a_lexicon_survives_a_checkpoint) {
  const std::vector<TextExample> train{{.text = "it is n't -lrb- bad -rrb- .", .labels = {"good"}},
                                       {.text = "bad .", .labels = {"bad"}}};
  const FeatureOptions features{.buckets = 77, .suffixes = 2, .max_ngram = 4, .bigrams = true};
  const Corpus indexed = datasets::index(train, {.features = features});
  Archive archive;
  for (const auto& [name, list] : indexed.lists()) archive.set("vocabulary/" + name, list);
  const Lexicon lexicon = Lexicon::from_checkpoint(archive);
  BOOST_TEST((lexicon.lists() == indexed.lists()));
  BOOST_TEST((lexicon.features == features));
  BOOST_TEST(lexicon.tokenizer("(BAD").forms == (Strings{"-lrb-", "bad"}));
  BOOST_TEST(lexicon.words.id("unseen") == 0);
  BOOST_TEST(contains(error_of([] { Lexicon::from_checkpoint({}); }), "vocabulary/tokenizer"));
}

std::vector<TextExample> sorted_by_label(const std::vector<int>& counts) {
  std::vector<TextExample> texts;
  for (std::size_t label = 0; label < counts.size(); ++label) {
    for (int i = 0; i < counts[label]; ++i)
      texts.push_back({.text = std::to_string(texts.size()), .labels = {std::to_string(label)}});
  }
  return texts;
}

BOOST_AUTO_TEST_CASE(a_file_sorted_by_label_gets_a_shuffled_stratified_split) {
  const auto texts = sorted_by_label({950, 50, 1});
  const auto split = hold_out(texts);
  BOOST_TEST(std::ranges::count(split.held_out, Strings{"0"}, &TextExample::labels) == 95);
  BOOST_TEST(std::ranges::count(split.held_out, Strings{"1"}, &TextExample::labels) == 5);
  BOOST_TEST(split.train.size() == 901U);
  BOOST_TEST(count_overlap(split.train, split.held_out) == 0);
  BOOST_TEST(std::stoi(split.held_out[94].text) - std::stoi(split.held_out[0].text) > 800);
  BOOST_TEST((hold_out(texts).held_out == split.held_out));
  BOOST_TEST((hold_out(texts, {.seed = 2}).held_out != split.held_out));
}

BOOST_AUTO_TEST_CASE(small_and_scattered_data_is_split_too) {
  BOOST_TEST(hold_out(sorted_by_label(std::vector(100, 2))).held_out.size() == 20U);
  BOOST_TEST(hold_out(sorted_by_label({2, 1})).held_out.size() == 1U);
  BOOST_TEST(hold_out(sorted_by_label({2, 2}), {.share = 0.99}).train.size() == 2U);
  BOOST_TEST(hold_out(sorted_by_label({1, 1})).held_out.empty());
  BOOST_TEST(hold_out(sorted_by_label({})).held_out.empty());
  BOOST_TEST(hold_out(sorted_by_label({9}), {.share = 0}).held_out.empty());
  BOOST_TEST(contains(error_of([] { hold_out(sorted_by_label({9}), {.share = 1}); }), "below 1"));

  std::vector<TaggedSentence> sentences(100);
  for (int i = 0; i < 100; ++i) sentences[i] = {{"a", std::to_string(i)}, {"O", i < 90 ? "O" : "B"}};
  const auto split = hold_out(sentences);
  BOOST_TEST(split.held_out.size() == 10U);
  BOOST_TEST(std::ranges::count(split.held_out, "B", [](const auto& sentence) { return sentence.tags[1]; }) ==
             1);
}

BOOST_AUTO_TEST_CASE(copies_of_a_text_stay_on_one_side_and_a_longer_file_holds_out_the_same) {
  std::vector<TextExample> texts;
  for (int i = 0; i < 300; ++i) {
    const std::string number = std::to_string(i);
    texts.insert(texts.end(), {{.text = "text " + number, .labels = {"a"}},
                               {.text = "Text  " + number, .labels = {"a"}},
                               {.text = "TEXT " + number, .labels = {i % 5 == 0 ? "b" : "a"}}});
  }
  const auto numbers_in = [](const std::vector<TextExample>& part) {
    std::multiset<int> numbers;
    for (const TextExample& example : part) numbers.insert(std::stoi(example.text.substr(4)));
    return numbers;
  };
  const std::multiset<int> held = numbers_in(hold_out(texts).held_out);
  BOOST_TEST(held.size() > 60U);
  for (const int number : held) BOOST_TEST(held.count(number) == 3U);

  const std::multiset<int> before =
      numbers_in(hold_out(std::vector(texts.begin(), texts.begin() + 810)).held_out);
  BOOST_TEST(std::ranges::count_if(before, [&](int number) { return !held.contains(number); }) <= 12);
  BOOST_TEST(hold_out(texts, {.stays = [](std::uint64_t /*hash*/) { return true; }}).held_out.empty());
}

BOOST_AUTO_TEST_CASE(overlap_counts_test_examples_whatever_their_labels) {
  const std::vector<TextExample> train{
      {.text = "a", .labels = {"0"}}, {.text = "a", .labels = {"0"}}, {.text = "b", .labels = {"0"}}};
  const std::vector<TextExample> test{
      {.text = "a", .labels = {"1"}}, {.text = "c", .labels = {"0"}}, {.text = "a", .labels = {"0"}}};
  BOOST_TEST(count_overlap(train, test) == 2);
  const std::vector<TaggedSentence> sentences{{.tokens = {"a", "b"}}, {.tokens = {"b", "a"}}};
  BOOST_TEST(count_overlap(std::span(sentences).first(1), sentences) == 1);
}

BOOST_AUTO_TEST_SUITE_END()
