#include <fmt/ranges.h>

#include <heed/core/random.hpp>
#include <heed/datasets/pretrained_tokenizer.hpp>
#include <heed/datasets/tokenizer.hpp>

#include "files.hpp"

BOOST_AUTO_TEST_SUITE(normalisation)
using namespace heed;
using namespace heed::datasets;
using namespace heed::test;
using Strings = std::vector<std::string>;

Tokenizer of_texts(const Strings& texts = {"A raw text."}) {
  std::vector<TextExample> examples(texts.size());
  for (std::size_t i = 0; i < texts.size(); ++i) examples[i].text = texts[i];
  return Tokenizer::learn(examples);
}

Tokenizer of_words(const Strings& words = {"A", "word"}) {
  return Tokenizer::learn(std::vector<TaggedSentence>{{.tokens = words}});
}

std::string forms(const Tokenizer& tokenizer, std::string_view text) {
  return fmt::format("{}", fmt::join(tokenizer(text).forms, "|"));
}

BOOST_AUTO_TEST_CASE(what_looks_alike_has_the_same_forms_and_keeps_its_spelling) {
  for (const Tokenizer& tokenizer : {of_texts(), of_words(), Tokenizer(of_words().rules())}) {
    for (const std::string typed :
         {"It isn’t “ﬁne”, café", "Ｉｔ　ｉｓｎ＇ｔ ＂ｆｉｎｅ＂， ｃａｆé",
          "I\u200Bt is\u00ADn´t «fi\u200Dne», cafe\u0301", "It isn`t „fine“, ca\uFEFFfé"}) {
      BOOST_TEST(forms(tokenizer, typed) == "It|is|n't|\"|fine|\"|,|café");
      std::size_t at = 0;
      for (const std::string& word : tokenizer(typed).surface)
        BOOST_REQUIRE((at = typed.find(word, at)) != std::string::npos);
    }
    BOOST_TEST(tokenizer.from_words({"，", "１９", "\u00AD"}).forms == Strings({",", "19", "\u00AD"}));
    BOOST_TEST(tokenizer.form("ｶﾞ") == "ガ");
    BOOST_TEST(tokenizer("add ½ cup").surface == Strings({"add", "½", "cup"}));
  }
}

BOOST_AUTO_TEST_CASE(joiners_stay_where_they_have_a_meaning) {
  for (const std::string word : {"می\u200Cروم", "क्\u200Dष", "👩\u200D🔬"})
    BOOST_TEST(forms(of_texts(), word) == word);
}

BOOST_AUTO_TEST_CASE(released_rules_do_not_normalise) {
  BOOST_TEST(forms(Tokenizer(Strings{"heed-tokenizer 1"}), "ﬁne <b>") == "ﬁne|<|b|>");
}

BOOST_AUTO_TEST_CASE(markup_goes_only_from_whole_texts) {
  const std::string page =
      "<style>p {}</style><DIV class='a'><p>A <b>go</b>od caf&eacute;&#x27;s<br/>B &amp; B</p></div>";
  BOOST_TEST(forms(of_texts(), page) == "A|good|café|'s|B|&|B");
  BOOST_TEST(forms(of_texts(), "<user> a < b <3 &c;") == "<|user|>|a|<|b|<3|&|c|;");
  BOOST_TEST(forms(of_texts(), "<script>a<b</script><!-- a > b -->it&#146;s Al&amp;#39;s") == "it|'s|Al|'s");
  BOOST_TEST(forms(of_texts(), "a <script> tag fails") == "a|tag|fails");
  BOOST_TEST(forms(of_words(), "<p>") == "<|p|>");
}

BOOST_AUTO_TEST_CASE(a_dropped_apostrophe_is_put_back_unless_that_is_a_word_too) {
  const Tokenizer tokenizer = of_texts({"It isn't so, and we'll do well."});
  BOOST_TEST(forms(tokenizer, "isnt well") == "is|n't|well");
}

BOOST_AUTO_TEST_CASE(emoji_that_training_lacks_are_read_as_its_emoticon) {
  BOOST_TEST(forms(of_words({"A", ":)", ":)", ":)", ":)", ":)"}), "A 😀 ☕") == "A|:)|:)");
  Strings many(30, "😀");
  many.resize(40, ":)");
  BOOST_TEST(forms(of_words(many), "😀") == "😀");
}

BOOST_AUTO_TEST_CASE(any_text_gives_surfaces_in_order) {
  const Strings parts{"a",     " ",    "½",    "…", "\u00AD", "\u200D", "\u0301", "ำ", "ก", "<p>",
                      "&amp;", "&#0;", "\xFF", "’", "™",      "㍿",     "¨",      "1", "."};
  const Tokenizer tokenizer = of_texts();
  Random random(1);
  for (int round = 0; round < 3000; ++round) {
    std::string text;
    for (int i = 0; i < 8; ++i) text += parts[random.below(std::ssize(parts))];
    const char* end = text.data();
    tokenizer.for_each(text, [&](std::string_view surface, std::string_view form) {
      BOOST_REQUIRE_MESSAGE(surface.data() >= end && !surface.empty() && !form.empty(), text);
      end = surface.data() + surface.size();
    });
    BOOST_REQUIRE(end <= text.data() + text.size());
  }
}

BOOST_AUTO_TEST_CASE(word_pieces_normalise_in_a_checkpoint_and_in_an_export) {
  const PretrainedTokenizer pieces({"[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "it", "'", "s"},
                                   {.normalise = true});
  const TemporaryFolder folder;
  pieces.write(folder.path());
  for (const PretrainedTokenizer& each : {pieces, PretrainedTokenizer::from_checkpoint(pieces.describe()),
                                          PretrainedTokenizer::read(folder.path())})
    BOOST_TEST(each.encode("Ｉ\u00ADｔ’s [MASK]") == std::vector<Id>({5, 6, 7, 4}));
}

BOOST_AUTO_TEST_SUITE_END()
