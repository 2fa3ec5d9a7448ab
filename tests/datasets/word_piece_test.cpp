#include <boost/test/unit_test.hpp>
#include <heed/datasets/pretrained_tokenizer.hpp>

#include "support/support.hpp"

BOOST_AUTO_TEST_SUITE(word_piece)

using namespace heed;
using namespace heed::test;
using datasets::PretrainedTokenizer;
using Strings = std::vector<std::string>;

const Strings entries{"[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "un", "##aff", "##able", "##a",
                      "a",     "cafe",  "Café",  ",",     "$",      "[",  "]",     "mask",   "中",
                      "文",    "##文",  "ᄒ",    "##ᅡ",   "##ᆫ",    "“",  "€",     "##€"};
const datasets::detail::WordPieceOptions cased{
    .lower_case = false, .strip_accents = false, .split_chinese = false};

std::string cut(const PretrainedTokenizer& pieces, std::string_view text) {
  std::string spelled;
  for (const Id id : pieces.encode(text)) spelled += (spelled.empty() ? "" : " ") + pieces[id];
  return spelled;
}

PretrainedTokenizer learned(const Strings& texts, Index size) {
  std::size_t given = 0;
  const auto next = [&](std::string& text) {
    if (given == texts.size()) return false;
    text = texts[given++];
    return true;
  };
  return PretrainedTokenizer::learn(next, size);
}

BOOST_AUTO_TEST_CASE(text_is_cut_by_berts_rules) {
  const PretrainedTokenizer pieces(entries);
  BOOST_TEST(cut(pieces, " UNaffable,\tunaffablex ") == "un ##aff ##able , [UNK]");
  BOOST_TEST(cut(pieces, "CAFÉ cafe\u0301\u00A0한") == "cafe cafe ᄒ ##ᅡ ##ᆫ");
  BOOST_TEST(cut(pieces, "a中文a$a“a€") == "a 中 文 a $ a “ a ##€");
  BOOST_TEST(cut(pieces, "u\u200Bn\x01\xFF\uFFFD\uE000\va") == "un ##a");
  BOOST_TEST(cut(pieces, "a[MASK]a [mask] [SEP") == "a [MASK] a [ mask ] [ [UNK]");
  BOOST_TEST(pieces.encode(std::string(100, 'a')).size() == 100U);
  BOOST_TEST(cut(pieces, std::string(101, 'a')) == "[UNK]");
  BOOST_TEST(pieces.encode(" \u0301").empty());
  BOOST_TEST(cut(PretrainedTokenizer(entries, cased), "Café café 中文") == "Café [UNK] 中 ##文");
}

BOOST_AUTO_TEST_CASE(decoding_joins_pieces_and_drops_special_tokens) {
  const PretrainedTokenizer pieces(entries);
  const datasets::TextTokenizer& any = pieces;
  BOOST_TEST(any.decode(pieces.with_marks(any.encode("Unaffable cafe")).ids) == "unaffable cafe");
  BOOST_TEST(any.decode(any.encode("a zebra")) == "a [UNK]");
}

BOOST_AUTO_TEST_CASE(words_keep_their_spelling_and_each_has_a_piece) {
  const PretrainedTokenizer pieces(entries);
  BOOST_TEST(pieces.encode_and_group("Cafe\u0301, 中文[MASK] I'm").words ==
             (Strings{"Cafe\u0301", ",", "中", "文", "[MASK]", "I", "'", "m"}));
  const datasets::detail::WordPieces split = pieces.encode_words(Strings{"unaffable", "\u200B", "a, a"});
  BOOST_TEST(split.ids == (std::vector<Id>{5, 6, 7, 1, 9, 12, 9}));
  BOOST_TEST((split.words == Lengths{3, 1, 3}));
}

BOOST_AUTO_TEST_CASE(it_survives_a_checkpoint_and_a_folder) {
  const TemporaryFolder folder;
  const PretrainedTokenizer pieces(entries, cased);
  pieces.write(folder / "new/bert");
  for (const PretrainedTokenizer& copy : {PretrainedTokenizer::from_checkpoint(pieces.describe()),
                                          PretrainedTokenizer::read(folder / "new/bert")}) {
    BOOST_TEST(copy.describe().texts("vocabulary/pieces") == entries);
    BOOST_TEST(cut(copy, "Café café 中文") == "Café [UNK] 中 ##文");
  }
  BOOST_TEST(contains(error_of([] { PretrainedTokenizer::from_checkpoint(Archive("m.h5")); }),
                      "m.h5: it holds no WordPiece"));
}

BOOST_AUTO_TEST_CASE(a_folder_gives_the_same_ids_as_it_would_elsewhere_or_is_refused) {
  const TemporaryFolder folder;
  const auto error = [&] { return error_of([&] { PretrainedTokenizer::read(folder.path()); }); };
  BOOST_TEST(contains(error(), "vocab.txt: the file is missing"));
  folder.write("tokenizer.json", R"({"normalizer": {"lowercase": false}, "model": {"type": "WordPiece",
               "vocab": {"A": 4, "[UNK]": 0, "[CLS]": 1, "[SEP]": 2, "[MASK]": 3}}})");
  BOOST_TEST(PretrainedTokenizer::read(folder.path()).encode("A a") == (std::vector<Id>{4, 0}));
  BOOST_TEST(
      contains(error_of([&] { PretrainedTokenizer(entries).write(folder.path()); }), "another vocabulary"));
  folder.write("tokenizer.json", R"({"model": {"type": "BPE"}})");
  BOOST_TEST(contains(error(), "BPE"));
  std::filesystem::remove(folder / "tokenizer.json");

  folder.write("vocab.txt", "[UNK]\r\n[CLS]\r\n\r\n[SEP]\r\n[MASK]\r\nA\r\nA");
  BOOST_TEST(contains(error(), "tokenizer_config.json: the file is missing"));
  folder.write("tokenizer_config.json", R"({"do_lower_case": false})");
  BOOST_TEST(PretrainedTokenizer::read(folder.path()).encode("A") == std::vector<Id>{6});
  for (const auto& [settings, cause] :
       {std::pair("{", "damaged"),
        {R"({"do_lower_case": 1})", "do_lower_case"},
        {R"({"tokenizer_class": "BertJapaneseTokenizer"})", "BertJapanese"}}) {
    folder.write("tokenizer_config.json", settings);
    BOOST_TEST(contains(error(), cause), error());
  }
  folder.write("tokenizer_config.json", "{}");
  folder.write("vocab.txt", "[UNK]\n");
  BOOST_TEST(contains(error(), "vocab.txt: the vocabulary lacks [CLS]"));
}

BOOST_AUTO_TEST_CASE(learning_joins_the_most_frequent_pairs) {
  // Of the pairs, ##u ##g occurs 6 times. Then h ##ug has 4, and p ##ug 2. The rest occur once.
  const Strings texts{"hug hug Hug [MASK]", "hugs pug pug pun"};
  const PretrainedTokenizer pieces = learned(texts, 100);
  BOOST_REQUIRE(pieces.size() == 5 + (2 * 6) + 3);
  BOOST_TEST((Strings{pieces[17], pieces[18], pieces[19]}) == (Strings{"##ug", "hug", "pug"}));
  BOOST_TEST(cut(pieces, "hugs snug") == "hug ##s s ##n ##ug");
  BOOST_TEST(cut(learned(texts, 18), "hug") == "h ##ug");
  BOOST_TEST(cut(learned(texts, 8), "hug pug") == "h ##u ##g [UNK]");
  BOOST_TEST(cut(learned({"aaaaa aaaaa"}, 100), "aaaaa") == "aaaaa");
  BOOST_TEST(contains(error_of([&] { learned(texts, 5); }), "no room"));
  BOOST_TEST(contains(error_of([&] { learned({" "}, 50); }), "no word"));
}

BOOST_AUTO_TEST_SUITE_END()
