#include "files.hpp"

BOOST_AUTO_TEST_SUITE(reading_tagged_tables)
using namespace heed;
using namespace heed::datasets;
using namespace heed::test;

constexpr std::string_view trip = "Ann/B-PER Lee/I-PER left/O ,/O sadly/O |See/O Rome/B-LOC |";

void check_trip(const std::string& bytes, const ReadOptions& options = {}) {
  BOOST_TEST(sentences_in(bytes, options) == trip, bytes << " gave " << sentences_in(bytes, options));
}

BOOST_AUTO_TEST_CASE(a_word_in_each_row) {
  const std::string rows =
      "1,Ann,B-PER\n1,Lee,I-PER\n1,left,O\n1,\",\",O\n1,sadly,O\n2,See,O\n2,Rome,B-LOC\n";
  check_trip("sent_id,token,ner\n" + rows);
  check_trip("Export of May\n\nNr,Wort,Etikett\n" + rows);
  check_trip(rows);
  check_trip(
      "Sentence #;Tag;Word\nS1;B-PER;Ann\n;I-PER;Lee\n;;\n;O;left\n;O;,\n;O;sadly\nS2;O;See\n;B-LOC;Rome\n");
  check_trip(
      "doc\tsentence\tword\ttag\na\t1\tAnn\tB-PER\na\t1\tLee\tI-PER\na\t1\tleft\tO\na\t1\t,"
      "\tO\na\t1\tsadly\tO\n"
      "b\t1\tSee\tO\nb\t1\tRome\tB-LOC\n");
  check_trip(workbook({{"Word", "Tag"},
                       {"Ann", "B-PER"},
                       {"Lee", "I-PER"},
                       {"left", "O"},
                       {",", "O"},
                       {"sadly", "O"},
                       {},
                       {"See", "O"},
                       {"Rome", "B-LOC"}}));

  const std::string broken = "sentence,word,tag\n1,We,O\n1,,O\n1,left,O\n2,Go,O\n";
  check_says(sentences_in(broken), "data:3: the word is empty");
  BOOST_TEST(sentences_in(broken, {.skip_invalid = true}) == "Go/O |");
}

BOOST_AUTO_TEST_CASE(a_sentence_in_each_row) {
  check_trip("id,sentence,tags\n1,\"Ann Lee left , sadly\",B-PER I-PER O O O\n2,See Rome,O B-LOC\n");
  check_trip("Ann Lee left , sadly\tB-PER,I-PER,O,O,O\nSee Rome\tO,B-LOC\n");
  check_trip(
      "words\tner\n['Ann', 'Lee', 'left', ',', \"sadly\"]\t['B-PER' 'I-PER' 'O' 'O' "
      "'O']\n[\"See\",\"Rome\"]\t['O' 'B-LOC']\n");
  check_trip(
      R"([[["Ann", "Lee", "left", ",", "sadly"], ["B-PER", "I-PER", "O", "O", "O"]], [["See", "Rome"], ["O", "B-LOC"]]])");
  check_says(sentences_in("text,tags\nWe left,O O\nGo on,O O\nSee Rome,O\n"),
             "data:4: the line has 2 tokens but 1 tag");
}

BOOST_AUTO_TEST_CASE(one_word_does_not_take_all_the_tags) {
  check_says(sentences_in("text,tags\nWe left,O O\nGo on,O O\nSeeRome,O B-LOC\n"), "1 token but 2 tags");
}

BOOST_AUTO_TEST_CASE(entities_as_labelling_tools_export_them) {
  check_trip(R"({"text": "Ann Lee left, sadly", "label": [[0, 7, "PER"]]}
                {"text": " See Rome", "label": [[5, 9, "LOC"]]})");
  check_trip(
      R"({"text": "Ann Lee left, sadly", "entities": [{"id": 4, "label": "PER", "start_offset": 0, "end_offset": 8}]}
                {"text": "See Rome", "entities": [{"label": "LOC", "start_offset": 4, "end_offset": 8}], "relations": []})");
  check_trip(
      R"({"text": "Ann Lee left, sadly", "tokens": [{"text": "Ann", "start": 0, "end": 3}], "spans": [{"start": 0, "end": 7, "label": "PER"}], "answer": "accept"}
                {"text": "Not this", "answer": "ignore"}
                {"text": "See Rome", "spans": [{"start": 4, "end": 8, "label": "LOC"}], "answer": "accept"})");
  check_trip(R"([["Ann Lee left, sadly", {"entities": [[0, 7, "PER"]]}],
                 ["See Rome", {"entities": [[4, 8, "LOC"]]}]])");
  check_trip(
      R"([{"id": 1, "data": {"text": "Ann Lee left, sadly"}, "annotations": [{"was_cancelled": true, "result": []},
                   {"result": [{"value": {"start": 0, "end": 7, "text": "Ann Lee", "labels": ["PER"]}}, {"from_id": "a"}]}]},
                 {"id": 2, "data": {"text": "Nobody has seen this"}, "annotations": []},
                 {"id": 3, "data": {"text": "See Rome"}, "annotations": [{"result": [{"value": {"start": 4, "end": 8, "labels": ["LOC"]}}]}]}])");
  check_trip("text,entities\n\"Ann Lee left, sadly\",\"[(0, 7, 'PER')]\"\n See Rome,\"[(5, 9, 'LOC')]\"\n");
}

BOOST_AUTO_TEST_CASE(offsets_cut_words_and_overlaps_are_counted) {
  const auto data = read_tagged(
      DataFile(R"({"text": "é Romeward 北京人", "label": [[2, 4, "X"], [2, 6, "LOC"], [11, 13, "LOC"]]})"));
  BOOST_TEST(listed(data.examples) == "é/O Rome/B-LOC ward/O 北/B-LOC 京/I-LOC 人/O |");
  check_says(to_string(data.summary), "skipped 1: an entity that overlaps another");
  check_says(to_string(data.summary), "split words");
  BOOST_TEST(
      sentences_in(
          R"({"text": "😀 Rome now", "spans": [{"start": 3, "end": 7, "text": "Rome", "label": "L"}]})") ==
      "😀/O Rome/B-L now/O |");
  check_says(sentences_in(R"({"text": "See Rome", "label": [[4, 9, "LOC"]]})"), "data:1: the offsets 4 to 9");
  check_says(sentences_in(R"({"text": "See Rome", "label": [[4, 8, "LOC"]]}
                             {"text": "See Rome", "label": [[4, "LOC"]]})"),
             "data:2: \"label\" is not a list of entities");
  check_says(texts_in(R"({"text": "See Rome", "label": [[4, 8, "LOC"]]})"), "for a tagger");
}

BOOST_AUTO_TEST_CASE(the_tags_are_the_column_that_looks_like_them) {
  BOOST_TEST(sentences_in("1\tSee\tO\tx\n2\tRome\tB-LOC\tx\n") == "See/O Rome/B-LOC |");
  BOOST_TEST(sentences_in("#\tsource\t2001\n1\tSee\tO\tO\n2\tRome\tB-LOC\tO\n") == "See/O Rome/B-LOC |");
  BOOST_TEST(sentences_in("O\tSee\nB-LOC\tRome\nO\tnow\n") == "See/O Rome/B-LOC now/O |");
  BOOST_TEST(sentences_in("\"See\"\t\"O\"\n\"Rome\"\t\"B-LOC\"\n") == "See/O Rome/B-LOC |");
  const std::string levels = "Bank\tB-ORG\tO\nof\tI-ORG\tO\nRome\tI-ORG\tB-LOC\nin\tO\tO\nOslo\tB-LOC\tO\n";
  check_says(sentences_in(levels), "columns 2, 3; choose with --tag-column");
  check_says(sentences_in(levels, {.tag_column = "3"}), "Bank/O of/O Rome/B-LOC");
  check_says(sentences_in(levels, {{.usual_columns = {.tag = "2 of 3"}}}), "Bank/B-ORG");
  check_says(sentences_in("See\tO\t-\nRome\tB-LOC\tann\n"), "--tag-column");
}

BOOST_AUTO_TEST_CASE(numbered_tags_take_names_and_strays_are_pointed_out) {
  const std::string numbered = R"({"tokens": ["See", "Rome", "##s"], "labels": [0, 1, -100]})";
  BOOST_TEST(sentences_in(numbered) == "See/0 Rome/1 ##s/_ |");
  BOOST_TEST(sentences_in(numbered, {.tag_names = {"O", "B-LOC"}}) == "See/O Rome/B-LOC ##s/_ |");
  check_says(sentences_in(numbered, {.tag_names = {"O"}}), "data:1: the tag 1 has no name");
  check_says(to_string(read_tagged(DataFile("See O\nRome B-LOC\nnow 0\n")).summary),
             "not a span tag: \"0\" (1)");
}

BOOST_AUTO_TEST_CASE(other_columns_neither_cut_sentences_nor_pass_for_tags) {
  const std::string two = "Ann/PROPN ran/VERB |Bo/PROPN sat/VERB |";
  BOOST_TEST(sentences_in("sent_id,word,sent_word_idx,tag,remark\n1,Ann,0,PROPN,ok\n1,ran,1,VERB,check\n2,Bo,"
                          "0,PROPN,\n2,sat,1,VERB,\n") == two);
  BOOST_TEST(
      sentences_in(
          "sent_id,word,upos,feats\n1,Ann,PROPN,Sing\n1,ran,VERB,Past\n2,Bo,PROPN,Sing\n2,sat,VERB,Past\n") ==
      two);
  BOOST_TEST(
      sentences_in("sent_id,word,x,y\n1,Ann,PROPN,0.9\n1,ran,VERB,0.8\n2,Bo,PROPN,0.9\n2,sat,VERB,0.8\n") ==
      two);
  check_says(sentences_in("sent_id,word,upos,ner\n1,Ann,PROPN,1\n1,ran,VERB,0\n"), "--tag-column");
  BOOST_TEST(
      sentences_in(
          R"({"text": "Ann ran", "tokens": ["Ann", "ran"], "spans": [{"start": 0, "end": 3, "label": "B-PER"}]})") ==
      "Ann/B-PER ran/O |");
  BOOST_TEST(sentences_in(R"({"tokens": ["Ann", "ran"], "tags": ["B-PER", null]})") == "Ann/B-PER ran/_ |");
  check_says(sentences_in(R"({"text": "Annie saw Rome", "spans": [[0, 1, "PER"], [2, 3, "LOC"]]})"),
             "not words");
}

BOOST_AUTO_TEST_SUITE_END()
