#include <heed/datasets/detail/io/limits.hpp>
#include <heed/datasets/pairs.hpp>
#include <heed/datasets/text_table.hpp>

#include "files.hpp"

BOOST_AUTO_TEST_SUITE(reading_containers)
using namespace heed;
using namespace heed::datasets;
using namespace heed::test;

constexpr std::string_view meals = "up:hot, and good|down:cold, and late|up:ask @ann, or me|";

BOOST_AUTO_TEST_CASE(every_container_gives_the_same_examples) {
  for (
      const std::string& bytes : std::vector<std::string>{
          R"([{"text": "hot, and good", "label": "up"}, {"label": "down", "text": "cold, and late"}, {"text": "ask @ann, or me", "label": "up"}])",
          R"([
  [
    "hot, and good",
    "up"
  ],
 ["cold, and late", "down"], ["ask @ann, or me", "up"]
]
)",
          R"(["text", "label"]
["hot, and good", "up"]
["cold, and late", "down"]
["ask @ann, or me", "up"]
)",
          R"({
"text": "hot, and good",
"label": "up"
}
{
"text": "cold, and late", "label": "down"}{"text": "ask @ann, or me", "label": "up"})",
          R"({"text": "hot, and good", "label": "up", "score": NaN, "answer": "accept"}
              {"text": "wrong", "label": "up", "answer": "reject"}
              {"text": "no label", "label": NaN}
              {"text": "cold, and late", "label": ["down"], "score": -Infinity}
              {'text': 'ask @ann, or me', 'label': 'up'})",
          R"([{"data": {"text": "hot, and good"}, "annotations": [{"result": [{"value": {"choices": ["up"]}}]}]},
               {"data": {"text": "cold, and late"}, "annotations": [{"result": [{"value": {"choices": ["down"]}}]}]},
               {"data": {"text": "ask @ann, or me"}, "annotations": [{"result": [{"value": {"choices": ["up"]}}]}]}])",
          "hot, and good|up\ncold, and late|down\nask @ann, or me|up\n",
          "hot, and good@up\ncold, and late@down\nask @ann, or me@up\n",
          "\"__label__up hot, and good\"\n\"cold, and late __label__down\"\n__label__up ask @ann, or me\n",
          "label,text,,\nup,\"hot, and good\",,\ndown,\"cold, and late\",see me,\nup,\"ask @ann, or me\",,\n",
          workbook({{"Meals"},
                    {},
                    {"Text", "Label"},
                    {"hot, and good", "up"},
                    {"cold, and late", "down"},
                    {"ask @ann, or me", "up"}})}) {
    BOOST_TEST(texts_in(bytes) == meals, bytes << " gave " << texts_in(bytes));
  }
  const DataFile texts("hot, and good\ncold, and late\n\nask @ann, or me\n");
  BOOST_TEST(listed(read_texts(texts, DataFile("up\ndown\nup\nUp\n"), Target::label).examples)
                 .starts_with("up:hot, and good|down:cold, and late|up:ask"));
  check_says(error_of([&] { read_texts(texts, DataFile("up\n"), Target::label); }), "has 4 lines but");
}

BOOST_AUTO_TEST_CASE(spare_columns_may_stand_beside_names_that_are_unknown) {
  const auto data = read_labelled(DataFile(
      "a,b,,\n" + repeated("up,hot and good,,\ndown,cold and late,,\n", 12) + "up,so good,really,\n"));
  BOOST_TEST((data.summary.labels == std::map<std::string, std::size_t>{{"down", 12}, {"up", 13}}));
  check_says(to_string(data.summary), "beyond the header's last name, first at line 26");
}

BOOST_AUTO_TEST_CASE(json_is_mended_only_where_python_departs_from_it) {
  BOOST_TEST(texts_in(R"({"text": "NaN \ud83d\ude00 \"cut\" \ud83d", "label": 1})") ==
             "1:NaN 😀 \"cut\" \uFFFD|");
  check_says(texts_in(R"({"text": "he said "no" twice", "label": 1})"), "data:1: the line is not valid JSON");
  const std::string cut = "[{\"text\": \"a\", \"label\": 1},\n{\"text\": \"b\",\n";
  check_says(texts_in(cut), "data:2: a bracket is never closed");
  BOOST_TEST(texts_in(cut, {.skip_invalid = true}) == "1:a|");
  BOOST_TEST(texts_in(R"({"item": {"words": "a b"}, "y": 1})", {.text_column = "item.words"}) == "1:a b|");
  check_says(texts_in("{\"text\": [" + repeated("0,", limits::values) + "0]}"),
             "past the limit of 1000000 values");
}

BOOST_AUTO_TEST_CASE(an_array_on_one_line_may_be_longer_than_a_line) {
  const std::string text = repeated("a, ", 20'000) + 'b';
  const std::size_t count = (limits::line_bytes / text.size()) + 40;
  const auto data =
      read_labelled(DataFile('[' + repeated("[\"" + text + "\",1],", count) + "[\"" + text + "\",0]]"),
                    {.text_column = "1", .label_column = "2"});
  BOOST_TEST(data.examples.size() == count + 1);
  BOOST_TEST(std::cmp_equal(std::ranges::count(data.examples, text, &TextExample::text), count + 1));
}

BOOST_AUTO_TEST_CASE(a_workbook_gives_its_stored_values) {
  const std::string book = workbook_of(
      R"(<row r="2"><c r="B2" t="s"><v>0</v></c><c r="D2"><f>1/10</f><v>0.10000000000000001</v></c></row>
         <row r="4"><c r="A4" s="1"/><c r="B4" t="s"><v>1</v></c><c r="D4" t="b"><v>1</v></c></row>)",
      "<si><r><t>so "
      "</t></r><r><t>&quot;good&quot;</t></r><rPh><t>reading</t></rPh></si><si><t>one_x000A_two; "
      "three</t></si>");
  BOOST_TEST(texts_in(book, {.header = false}) == "0.1:so \"good\"|TRUE:one\ntwo; three|");
  BOOST_TEST(texts_in(book, {.sheet = "old"}) == "7:an old text|");
  BOOST_TEST(texts_in(book, {.sheet = "1"}) == "7:an old text|");
  check_says(texts_in(workbook({{"Read me"}})), "--sheet chooses another");
  check_says(texts_in(book, {.sheet = "New"}), "is no chart: \"Old\", \"Data\"");
  BOOST_TEST(read_pairs(DataFile(workbook({{"en", "de"}, {"yes, do", "ja"}}))).examples.at(0).source ==
             "yes, do");

  for (const std::string& rows : {std::string("<row>"), std::string("<row r='9999999'/>"),
                                  repeated("<a>", 2000), std::string("<row><c t='s'><v>5</v></c></row>")}) {
    check_says(texts_in(workbook_of(rows)), "the workbook is damaged, or past a limit");
  }
  check_says(texts_in(workbook_of(repeated("<row><c t='s'><v>0</v></c></row>", 400),
                                  "<si><t>" + std::string(100'000, 'a') + "</t></si>")),
             "past the limit");
  check_says(texts_in(archived({{"[Content_Types].xml", ""}, {"word/document.xml", ""}})),
             "no .xlsx workbook");
}

std::string labelled(const std::vector<std::string>& labels, const ReadOptions& options = {}) {
  std::string table = "text\tlabel\n";
  for (const std::string& label : labels) table += "t\t" + label + '\n';
  return texts_in(table, options);
}

BOOST_AUTO_TEST_CASE(several_labels_and_real_numbers_are_not_classes) {
  for (const std::string& refusal :
       {labelled({"0", "10", "0,10"}), labelled({"a|b", "b|c", "a|c"}),
        labelled({"joy", "joy; fear", "fear"}), labelled({"joy", "fear", "joy fear"}),
        labelled({"['a']", "['a', 'b']"}), texts_in("__label__a __label__b t\n"),
        texts_in(R"({"text": "t", "labels": [1, 2]})")}) {
    check_says(refusal, "a classifier gives each text one label");
    BOOST_TEST(!contains(refusal, "--skip-invalid"));
  }
  BOOST_TEST(texts_in("__label__b __label__a t\n", {.exact_labels = true}) == "a,b:t|");
  BOOST_TEST(labelled({"0,10", "0,1"}) == "0,10:t|0,1:t|");
  BOOST_TEST(labelled({"good", "very good", "C", "C#", "Food", "Food, raw"}) ==
             "good:t|very good:t|C:t|C#:t|Food:t|Food, raw:t|");

  check_says(labelled({"0.25", "3.8", "1", "4.75"}), "the labels are real numbers");
  BOOST_TEST(labelled({"0.25", "3.8", "4.75"}, {.exact_labels = true}) == "0.25:t|3.8:t|4.75:t|");
  BOOST_TEST(labelled({"0.5", "1.5", "2.5", "0.5", "1.5", "2.5"}).starts_with("0.5:t|"));
  BOOST_TEST(labelled({"ılık", "ılık", "ILIK", "iyi", "iyi", "İYİ"}) ==
             "ılık:t|ılık:t|ılık:t|iyi:t|iyi:t|iyi:t|");
}

BOOST_AUTO_TEST_CASE(a_second_text_is_not_dropped_in_silence) {
  const std::string pairs =
      "question,sentence,label\nwho has the key,Ann has the key,1\nwhere is it now,it rains all day,0\n";
  check_says(texts_in(pairs), "--pair-column names the second); choose with --text-column");
  const auto data = read_labelled(DataFile(pairs), {.text_column = "question"});
  check_says(to_string(data.summary), "did not read the text in column 2 \"sentence\"");
  BOOST_TEST(texts_in(pairs, {{.usual_columns = data.summary.column_names}}) == listed(data.examples));
  BOOST_TEST(texts_in("text,label\na,1\n", {{.usual_columns = data.summary.column_names}}) == "1:a|");
}

BOOST_AUTO_TEST_CASE(texts_and_labels_may_be_two_tables) {
  const DataFile texts(",text\n0,\"hot, and good\"\n1,cold soup\n", "X.csv");
  for (const char* labels : {",label\n0,1\n1,0\n", "label\n1\n0\n"}) {
    BOOST_TEST(listed(read_texts(texts, DataFile(labels, "y.csv"), Target::label).examples) ==
               "1:hot, and good|0:cold soup|");
  }
  check_says(error_of([&] { read_texts(texts, DataFile("label\nup\n", "y.csv"), Target::label); }),
             "has 2 rows");
}

BOOST_AUTO_TEST_CASE(what_only_looks_like_texts_with_classes_is_refused) {
  check_says(texts_in("text,text_pair,label\nthe soup is hot,hot soup,yes\nthe tea is cold,hot tea,no\n"),
             "--pair-column");
  check_says(texts_in("text,label\na b,10.5%\nc d,20.1%\ne f,33.3%\n"), "real numbers");
  check_says(texts_in("text,label\nAnn,B-PER\nran,O\n"), "for a tagger");
  check_says(texts_in("text,label,\nhot soup,up,\ncold, soup,down\ncold tea,down,\nold tea,down,\n"),
             "3: the label lies one column too far");
  check_says(texts_in(archived({{"train/a.csv", "hot soup,up\n"}, {"test/a.csv", "cold tea,down\n"}})),
             "is a data file");
}

BOOST_AUTO_TEST_CASE(a_missing_label_is_no_class_and_vectors_keep_their_order) {
  BOOST_TEST(texts_in("text,label\nhot soup,up\nold tea,NaN\nno tea,#N/A\ncold tea,down\n") ==
             "up:hot soup|down:cold tea|");
  BOOST_TEST(texts_in("text,label\nhot soup,1\nold tea,-100\n") == "1:hot soup|");
  BOOST_TEST(texts_in("text,label\nhot soup,100\nold tea,-100\n") == "100:hot soup|-100:old tea|");
  BOOST_TEST(texts_in("{\"text\": \"a b\", \"label\": [1, 0, 0]}\n{\"text\": \"c d\", \"label\": [0, 1, 1]}",
                      {.exact_labels = true}) == "1,0,0:a b|0,1,1:c d|");
}

BOOST_AUTO_TEST_CASE(a_missing_column_is_reported_without_a_flag) {
  const DataFile file("question,answer\nWhy?,So\n");
  check_says(error_of([&] { read_columns(file, {"reply"}); }),
             R"("reply" does not name exactly one of its columns: 1 "question", 2 "answer")");
}

BOOST_AUTO_TEST_SUITE_END()
