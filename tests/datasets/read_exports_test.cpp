#include <heed/datasets/treebank.hpp>

#include "files.hpp"

// What labelling tools and spreadsheets write is read rightly, or refused for its true cause.
BOOST_AUTO_TEST_SUITE(read_exports)
using namespace heed;
using namespace heed::datasets;
using namespace heed::test;

std::string judged(const std::vector<std::string>& annotations) {
  std::string list;
  for (const std::string& each : annotations) list += (list.empty() ? "" : ",") + each;
  return R"({"data": {"text": "a fine film"}, "annotations": [)" + list + "]}\n";
}

std::string vote(std::string_view label, bool is_truth = false) {
  return fmt::format(
      R"({{"ground_truth": {}, "result": [{{"from_name": "a", "value": {{"choices": ["{}"]}}}},)"
      R"({{"from_name": "b", "value": {{"text": ["a remark"]}}}}, {{"from_name": "c", "value": {{"rating": 3}}}}]}})",
      is_truth, label);
}

BOOST_AUTO_TEST_CASE(annotators_need_a_majority_or_a_ground_truth) {
  BOOST_TEST(texts_in(judged({vote("bad"), vote("good"), vote("good")})) == "good:a fine film|");
  BOOST_TEST(texts_in(judged({vote("bad"), vote("bad"), vote("good", true)})) == "good:a fine film|");
  check_says(texts_in(judged({vote("bad"), vote("good")})), "data:1: the annotators disagree");
  check_says(texts_in("annotator,text,label\n1,a b,x\n2,a b,y\n"),
             "data:3: the annotator disagrees with that of line 2");
}

BOOST_AUTO_TEST_CASE(argilla_has_fields_and_responses) {
  const std::string records =
      R"([{"id": "7f-1a", "fields": {"body": "a fine film"}, "responses": {"mood": [{"value": "good", "user_id": "u"}]}, "status": "completed"},)"
      R"( {"id": "3c-2b", "fields": {"body": "not yet judged"}, "responses": {}, "status": "pending"}])";
  const auto data = read_labelled(DataFile(records));
  BOOST_TEST(listed(data.examples) == "good:a fine film|");
  check_says(to_string(data.summary), "(record 2)");
  BOOST_TEST(
      texts_in(
          R"({"text": "a b", "m.responses": ["x", "y"], "m.responses.status": ["discarded", "submitted"]})") ==
      "y:a b|");
}

BOOST_AUTO_TEST_CASE(an_id_is_never_the_text) {
  check_says(texts_in("key,label\nab-12-cd,x\nef-34-gh,y\n"), "found no text");
  BOOST_TEST(texts_in("smiles,label\nC1CC1,x\nc1ccccc1,y\n") == "x:C1CC1|y:c1ccccc1|");
  BOOST_TEST(texts_in("key,name,label\nab-12-cd-56,Ann,x\nef-34-gh-78,Bo,y\n") == "x:Ann|y:Bo|");
}

std::string annotated(std::string_view text, int start, int end) {
  return fmt::format(R"({{"text": "{}", "label": [[{}, {}, "L"]]}})"
                     "\n",
                     text, start, end);
}

BOOST_AUTO_TEST_CASE(offsets_in_another_unit_are_read_and_shifted_ones_refused) {
  BOOST_TEST(sentences_in(annotated(R"(To\r\nOslo now)", 3, 7)) == "To/O Oslo/B-L now/O |");
  BOOST_TEST(sentences_in(annotated("😀 Oslo now", 3, 7)) == "😀/O Oslo/B-L now/O |");
  BOOST_TEST(sentences_in(annotated("På Oslo now", 4, 8)) == "På/O Oslo/B-L now/O |");
  for (const auto& [start, end] : {std::pair(3, 6), {4, 8}, {4, 7}, {1, 2}})
    check_says(sentences_in(annotated("To Oslo now", start, end) + annotated("In Rome now", start, end)),
               "the offsets cut words");
  BOOST_TEST(sentences_in(annotated("Oslos", 0, 4) + annotated("Roms", 0, 3)) ==
             "Oslo/B-L s/O |Rom/B-L s/O |");
  BOOST_TEST(sentences_in(annotated("Oslossa", 0, 4) + annotated("Roomassa", 0, 5)) ==
             "Oslo/B-L ssa/O |Rooma/B-L ssa/O |");
}

BOOST_AUTO_TEST_CASE(other_formats_are_named) {
  check_says(sentences_in("#FORMAT=WebAnno TSV 3.3\n1-1\t0-3\tThe\t_\n"), "WebAnno");
  check_says(sentences_in(archived({{"a.txt", "Oslo"}, {"a.ann", "T1\tL 0 4\tOslo"}})), "brat");
  check_says(texts_in("<reviews>\n<review label='a'>fine</review>\n</reviews>\n"), "is XML");
}

BOOST_AUTO_TEST_CASE(numbers_that_may_be_two_things_are_refused) {
  const std::string codes = "text,label\na fine film,1.1\na dull film,1.10\n";
  check_says(texts_in(codes), "--exact-labels");
  BOOST_TEST(texts_in(codes, {.exact_labels = true}) == "1.1:a fine film|1.10:a dull film|");
  check_says(error_of([] { read_texts(DataFile("text,score\na b,50%\nc d,0.5\n"), Target::value); }),
             "data:3: some values have a %");
}

BOOST_AUTO_TEST_CASE(no_indicator_column_vanishes) {
  const auto labels = [](const std::string& bytes) {
    return read_texts(DataFile(bytes), Target::labels).summary.labels;
  };
  BOOST_TEST(labels("text,a,b,late\n" + repeated("one text,1,0,\nmore text,0,1,\n", 1100) + "the end,0,0,1\n")
                 .contains("late"));
  BOOST_TEST(labels(repeated(R"({"text": "a b", "a": 1, "b": 0})"
                             "\n",
                             2100) +
                    R"({"text": "c d", "late": 1})")
                 .contains("late"));
  check_says(error_of([&] { labels("text,spam,topic\na b,1,0\nc d,0,1\n"); }), "--label-column");
  check_says(error_of([&] { labels("text,a,b,c\na b,1,0,1\nc d,0,1,0\ne f,0,1,-1\n"); }), "data:4: column 4");
}

std::string cell(std::string_view position, std::string_view type, std::string_view value) {
  return fmt::format("<c r='{}' t='{}'><v>{}</v></c>", position, type, value);
}

BOOST_AUTO_TEST_CASE(a_workbook_is_read_as_it_is_shown) {
  const std::string rows = "<row>" + cell("A1", "str", "text") + cell("B1", "str", "label") + "</row><row>" +
                           cell("A2", "str", "two\nlines _xD83D__xDE00_") + cell("B2", "b", "false") +
                           "</row><row>" + cell("A3", "str", "merged") + cell("XFD3", "str", " ") +
                           "</row><row>" + cell("A4", "str", "an error") + cell("B4", "e", "#SPILL!") +
                           "</row><row r='1048576'/><mergeCell ref='B2:B3'/>";
  const auto data = read_texts(DataFile(workbook_of(rows)), Target::label);
  BOOST_REQUIRE(data.examples.size() == 2U);
  BOOST_TEST(data.examples[0].text == "two\nlines 😀");
  BOOST_TEST((data.examples[1].labels[0] == "FALSE" && data.examples[1].line == 3U));
  BOOST_TEST(data.summary.skipped.size() == 1U);
  check_says(to_string(data.summary), "skipped 1: no label (row 4)");
}

BOOST_AUTO_TEST_CASE(a_workbook_comes_back_with_dates_and_without_formulas) {
  const DataFile book(
      archived({{"xl/Workbook.xml", "<w><sheet name='Chart' id='c'/><sheet name='Data' id='d'/></w>"},
                {"xl/_rels/workbook.xml.rels",
                 "<r><l Id='c' Type='x/chartsheet' Target='c.xml'/><l Id='d' Target='../data/D.xml'/><l "
                 "Type='x/styles' Target='s.xml'/></r>"},
                {"xl/s.xml",
                 "<s><numFmt numFmtId='164' formatCode='dd.mm.yy hh:mm'/><numFmt numFmtId='165' "
                 "formatCode='0 \"days\"'/>"
                 "<cellXfs><xf numFmtId='165'/><xf numFmtId='14'/><xf numFmtId='164'/></cellXfs></s>"},
                {"data/d.xml",
                 "<s><row><c t='str'><v>=1+1</v></c><c><v>-7</v></c><c s='1'><v>45352</v></c><c "
                 "s='2'><v>45352.5</v></c></row></s>"}}),
      "book.xlsx");
  datasets::detail::RecordStream reader(book, {.text_column = "1", .header = false});
  const datasets::detail::SourceRecord record = reader.next().value_or(datasets::detail::SourceRecord());
  BOOST_TEST(record.text == "=1+1");
  BOOST_TEST(reader.with_fields(record, {{"label", "a"}}) == "'=1+1,-7,2024-03-01,2024-03-01 12:00:00,a\n");
}

BOOST_AUTO_TEST_CASE(archives_are_read_as_people_pack_them) {
  BOOST_TEST(texts_in(archived({{"README.txt", "about"}, {"data.csv", "text,label\na b,x\n"}})) == "x:a b|");
  const std::string skippable_frame("\x50\x2A\x4D\x18\4\0\0\0\0\0\0\0", 12);  // as pzstd writes
  BOOST_TEST(texts_in(skippable_frame + archived({{"a", "text,label\na b,x\n"}}, "raw", "zstd")) == "x:a b|");
  BOOST_TEST(texts_in(archived({{"b\x94s/1.txt", "a"}, {"gut/1.txt", "b"}}, "ustar")) == "bös:a|gut:b|");
}

BOOST_AUTO_TEST_CASE(each_text_knows_where_it_came_from) {
  const TemporaryFolder folder;
  const std::string file = folder.write("set/pos/1.txt", "fine");
  BOOST_TEST(read_texts(folder / "set", Target::label).examples.at(0).file == file);
  BOOST_TEST(read_texts(DataFile("\nfine\n"), DataFile("\npos\n"), Target::label).examples.at(0).line == 2U);
  check_says(texts_in(R"([{"text": "a", "label": "x"}, {"text": ["b", "c"], "label": "y"}])"),
             "data: record 2: ");
}

BOOST_AUTO_TEST_CASE(only_space_after_says_that_there_is_no_space) {
  BOOST_TEST(datasets::detail::has_space_after({.misc = "CorrectSpaceAfter=No"}));
  BOOST_TEST(!datasets::detail::has_space_after({.misc = "A=b|SpaceAfter=No"}));
}

BOOST_AUTO_TEST_SUITE_END()
