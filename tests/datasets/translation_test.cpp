#include <cmath>
#include <heed/datasets/bleu.hpp>
#include <heed/datasets/pairs.hpp>
#include <heed/datasets/subwords.hpp>

#include "files.hpp"

BOOST_AUTO_TEST_SUITE(translation_data)
using namespace heed;
using namespace heed::datasets;
using namespace heed::test;
using Texts = std::vector<std::string>;

/// "source>target|source>target|"; or the message with which the files are refused.
std::string pairs_from(const std::function<Dataset<TextPair>()>& read) {
  std::string list;
  const std::string error = error_of([&] {
    const Dataset<TextPair> data = read();
    for (const auto& [source, target] : data.examples) list.append(source).append(">").append(target) += '|';
  });
  return list.empty() ? error : list;
}

std::string table(std::string_view bytes, const ReadOptions& options = {}, std::string_view name = "data") {
  return pairs_from([&] { return read_pairs(DataFile(bytes, name), options); });
}

std::string aligned(std::string_view sources, std::string_view targets, const ReadOptions& options = {}) {
  return pairs_from(
      [&] { return read_aligned(DataFile(sources, "a.en"), DataFile(targets, "a.de"), options); });
}

BOOST_AUTO_TEST_CASE(a_lone_carriage_return_does_not_shift_the_pairs) {
  const std::vector<TextPair> expected{{"one two", "eins zwei"}, {"three four", "drei vier"}};
  BOOST_TEST(
      (read_aligned(DataFile("one\rtwo\nthree four\n"), DataFile("eins zwei\r\ndrei\rvier\r\n")).examples ==
       expected));
  BOOST_TEST((read_aligned(DataFile("one two\rthree four\r"), DataFile("eins zwei\ndrei vier")).examples ==
              expected));
  datasets::detail::RecordStream lines(DataFile("one\rtwo\nthree\n"));
  BOOST_TEST(lines.next().value_or(datasets::detail::SourceRecord()).text == "one two");
}

BOOST_AUTO_TEST_CASE(a_table_gives_a_pair_for_each_row) {
  const std::string both = "a cat>eine Katze|no, two>nein, zwei|";
  BOOST_TEST(table("a cat\teine Katze\nno, two\tnein, zwei\n") == both);
  BOOST_TEST(table("\xEF\xBB\xBF a cat \teine Katze\r\n\r\nno, two\tnein, zwei") == both);
  BOOST_TEST(table("target\tsource\neine Katze\ta cat\nnein, zwei\tno, two\n") == both);
  BOOST_TEST(table("a cat\teine Katze\tCC-BY\nno, two\tnein, zwei\tCC-BY\n") == both);
  BOOST_TEST(table("en,de\na cat,eine Katze\n\"no, two\",\"nein, zwei\"\n", {}, "data.csv") == both);
  BOOST_TEST(table("1\ta\tb\n2\tc\td\n", {.text_column = "3", .label_column = "2"}) == "b>a|d>c|");
  BOOST_TEST(table("\"Go\tGeh\n\"Yes,\" I said\t\"Ja\"\n") == "\"Go>Geh|\"Yes,\" I said>\"Ja\"|");
}

BOOST_AUTO_TEST_CASE(a_column_of_ids_is_no_side) {
  for (const std::string header : {"id,en,de", "id,source_text,target_text", "id,text,translation",
                                   "id,source,german", "ID,english,swahili", ",en,de", "pair_id,en,de"}) {
    BOOST_TEST(
        table(header + "\n1,a cat,eine Katze\nx2,no,nein\n", {}, "data.csv") == "a cat>eine Katze|no>nein|",
        header);
  }
  BOOST_TEST(table("url\ten\tde\na.org\tno\tnein\n") == "no>nein|");
  BOOST_TEST(table("en\tid\nno\ttidak\n") == "no>tidak|");
  BOOST_TEST(table("1\tone\n2\ttwo\n") == "1>one|2>two|");
  const std::string three = "id\ten\tde\tfr\n1\tno\tnein\tnon\n";
  BOOST_TEST(contains(table(three), "does not tell the source and the target"));
  BOOST_TEST(table(three, {.text_column = "fr", .label_column = "en"}) == "non>no|");
  BOOST_TEST(contains(table("1\tno\tnein\n2\tyes\tja\n"), "column 1 holds only numbers"));
}

BOOST_AUTO_TEST_CASE(a_faulty_row_is_named_or_skipped) {
  BOOST_TEST(contains(table("a\tb\nc\t \n"), "data:2: the target is empty"));
  BOOST_TEST(contains(table("a\tb\n\td\n"), "data:2: the source is empty"));
  BOOST_TEST(contains(table("a\tb\nc\td\te\nf\tg\n"), "data:2: the row has 3 columns, not 2"));
  BOOST_TEST(contains(table("a cat\na dog\n"), "if the targets are in another file"));
  BOOST_TEST(table("a\tb\nc\t\nd\ne\tf\n", {.skip_invalid = true}) == "a>b|e>f|");
}

BOOST_AUTO_TEST_CASE(aligned_files_must_stay_in_step) {
  BOOST_TEST(aligned("a\n\nb\tc\n\n\n", "x\r\n\r\ny") == "a>x|b\tc>y|");
  const std::string unequal = aligned("a\nb\nc\n", "x\ny\n");
  BOOST_TEST(contains(unequal, "a.en has 3 lines but"));
  BOOST_TEST(contains(unequal, "a.de has 2"));
  BOOST_TEST(contains(aligned("a\nb\nc\n", "x\n\nz\n"), "a.de:2: the target is empty"));
  BOOST_TEST(contains(aligned("a\n\u00a0\nc\n", "x\ny\nz\n"), "a.en:2: the source is empty"));
  BOOST_TEST(aligned("a\n\nc\n", "x\ny\nz\n", {.skip_invalid = true}) == "a>x|c>z|");
}

BOOST_AUTO_TEST_CASE(bleu_follows_its_definition) {
  const Bleu result = bleu(Texts{"The cat sat on the old mat."}, Texts{"The cat sat on a mat."});
  BOOST_TEST(result.expected_words == 8);
  BOOST_TEST(result.predicted_words == 7);
  const double by_hand = 100 * std::exp(1 - (8.0 / 7)) * std::pow(6.0 / 7 * 4 / 6 * 2 / 5 * 1 / 4, 0.25);
  BOOST_TEST(result.score == by_hand, boost::test_tools::tolerance(1e-12));
  BOOST_TEST(bleu(Texts{"a b c d"}, Texts{"a b c d"}).score == 100);
  BOOST_TEST(bleu(Texts{"a b c d"}, Texts{""}).score == 0);
  BOOST_TEST(contains(error_of([] { bleu(Texts{"a"}, Texts{}); }), "1 references do not fit 0"));
}

BOOST_AUTO_TEST_CASE(bleu_takes_the_tokeniser_that_suits_the_script) {
  const auto agrees = [](const char* expected, const char* predicted, const char* tokenizer,
                         double of_sacrebleu) {
    const Bleu result = bleu(Texts{expected}, Texts{predicted});
    BOOST_TEST(result.tokenizer == tokenizer);
    BOOST_TEST(std::abs(result.score - of_sacrebleu) < 1e-4);
    BOOST_TEST(bleu(Texts{expected}, Texts{expected}).score == 100);
  };
  agrees("他说“iPhone很好”，售价是3.5万元。", "他说“iPhone不错”，售价3.5万元。", "zh", 49.65828);
  agrees("私は毎朝NHKのニュースを見ます。", "私は毎晩NHKのニュースを見る。", "char", 64.49132);
  agrees("She wrote 北京 on the old map.", "She wrote 北京 on a map.", "13a", 42.38366);
}

BOOST_AUTO_TEST_CASE(bleu_splits_and_smooths_as_sacrebleu_does) {
  const Texts expected{"It costs 3.50, or 1,000-2,000 (a lot)!", "Tom &amp; Jerry's well-known „Straße“."};
  const Texts predicted{"It costs 3.50 or 1,000 - 2,000 (lot).", "Tom & Jerry's well known\u00a0„Straße“ ."};
  BOOST_TEST(std::abs(bleu(expected, predicted).score - 39.69355) < 1e-4);
  BOOST_TEST(std::abs(bleu(Texts{"a b c d e"}, Texts{"a b x d e"}).score - 30.21375) < 1e-4);
}

#if HEED_WITH_SENTENCEPIECE

Subwords learned_from(const Texts& texts, Index size) {
  return Subwords::learn(std::vector<std::string_view>(texts.begin(), texts.end()), size);
}

BOOST_AUTO_TEST_CASE(subwords_give_the_text_back_and_survive_a_checkpoint) {
  const Texts texts{"the lower tower", "the slower mower", "„Größe“ … ½ ﬁ", "猫が好き 🙂"};
  const Subwords learned = learned_from(texts, 45);
  BOOST_TEST(learned.size() == 45);
  Archive checkpoint;
  for (const auto& [name, list] : learned.lists()) checkpoint.set("vocabulary/" + name, list);
  const Subwords subwords = Subwords::from_checkpoint(checkpoint);
  for (const std::string& text : texts) {
    BOOST_TEST(subwords.encode(text) == learned.encode(text));
    BOOST_TEST(subwords.decode(subwords.encode(text)) == text);
  }
  BOOST_TEST(subwords[subwords.encode("the").front()] == "▁the");
  BOOST_TEST(subwords.encode(" Gro\u0308ße\t\u00a0the ") == subwords.encode("Größe the"));
  BOOST_TEST(subwords.encode("Q\xFF").back() == Subwords::unknown);
  BOOST_TEST(subwords.encode(" \t").empty());
  BOOST_TEST(error_of([&] { subwords.decode(std::vector<Id>{45}); }) != "(no error)");

  checkpoint.set("vocabulary/sentencepiece", Texts{"0a0b"});
  BOOST_TEST(contains(error_of([&] { Subwords::from_checkpoint(checkpoint); }), "SentencePiece"));
}

BOOST_AUTO_TEST_CASE(subwords_are_learned_from_any_text) {
  for (const std::string& text :
       Texts{"a", "abcdefghij", std::string(70'000, 'x'), "<unk>", "a <s> b </s>", "cafe\u0301"}) {
    const Subwords subwords = learned_from({text}, 5);
    BOOST_TEST(subwords.decode(subwords.encode(text)) == (text.starts_with("cafe") ? "café" : text));
  }
  for (const char* text : {"\xFF\xFE", "▁ a", "▅ a", "\x7F"}) BOOST_TEST(learned_from({text}, 5).size() > 3);
  BOOST_TEST(contains(error_of([] { learned_from({" "}, 10); }), "no text"));
}

#else

BOOST_AUTO_TEST_CASE(subwords_name_the_missing_package) {
  const std::vector<std::string_view> texts{"a cat"};
  BOOST_TEST(contains(error_of([&] { Subwords::learn(texts, 10); }), "libsentencepiece-dev"));
}

#endif

BOOST_AUTO_TEST_SUITE_END()
