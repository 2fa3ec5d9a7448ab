#include "files.hpp"

BOOST_AUTO_TEST_SUITE(records)
using namespace heed;
using namespace heed::datasets;
using namespace heed::test;

/// The file written back, with each token's tag its length and each text's label the text itself.
std::string rewritten(std::string_view bytes, std::string_view name, const ReadOptions& options = {}) {
  datasets::detail::RecordStream reader(DataFile(bytes, name), options);
  std::string out = reader.header({"label"});
  while (const auto record = reader.next()) {
    std::vector<std::string> tags;
    for (const std::string& token : record->tokens) tags.push_back(std::to_string(token.size()));
    out += reader.takes_tags() ? reader.with_tags(*record, tags)
                               : reader.with_fields(*record, {{"label", record->text}});
  }
  return out;
}

BOOST_AUTO_TEST_CASE(conllu_comes_back_with_only_its_tags_changed) {
  const auto file = [](const char* first, const char* second, const char* xpos) {
    return "\n# text = can't\n" + conllu_row("1-2", "can't") + conllu_row("1", "ca", first, xpos) +
           conllu_row("1.1", "go", "VERB") + conllu_row("2", "n't ", second, xpos) + "\n\n# the end\n";
  };
  BOOST_TEST(rewritten(file("AUX", "_", "MD"), "a.conllu") == file("2", "3", "MD"));
  BOOST_TEST(rewritten(conllu_row("1", "Go", "VERB"), "a.conllu", {.tag_column = "xpos"}) ==
             conllu_row("1", "Go", "VERB", "2"));
}

BOOST_AUTO_TEST_CASE(column_files_gain_a_column) {
  BOOST_TEST(rewritten("-DOCSTART- O\n\nEU B-ORG\nacts O\n", "a.conll") ==
             "-DOCSTART- O\n\nEU B-ORG 2\nacts O 4\n");
  BOOST_TEST(rewritten(gzipped("#win\n\t\nGo\n"), "a.CONLL.gz") == "#win\t4\n\t\nGo\t2\n");
}

BOOST_AUTO_TEST_CASE(tables_gain_columns) {
  BOOST_TEST(rewritten("Title\nid,text,\n1,\"a, \"\"b\"\"\nc\",\n\n2,d\n", "a.csv") ==
             "Title\nid,text,label\n1,\"a, \"\"b\"\"\nc\",\"a, \"\"b\"\"\nc\"\n\n2,d,d\n");
  BOOST_TEST(rewritten("label;review\n1;good\n", "a.csv") == "label;review;predicted_label\n1;good;good\n");
  BOOST_TEST(rewritten("text\na, b\nc\n", "a.csv") == "text;label\na, b;a, b\nc;c\n");
  BOOST_TEST(rewritten("text\ngood\n", "a.csv") == "text,label\ngood,good\n");
  BOOST_TEST(rewritten("a fine film\ndull\n", "a.csv") == "a fine film,a fine film\ndull,dull\n");
  BOOST_TEST(rewritten("7\t\"so good\n", "a.tsv") == "7\t\"so good\t\"so good\n");
}

BOOST_AUTO_TEST_CASE(json_objects_gain_members) {
  BOOST_TEST(rewritten("{\"label\": 1.50, \"text\": \"a\\\"b\"}\n\n", "a.jsonl") ==
             "{\"label\": 1.50, \"text\": \"a\\\"b\",\"predicted_label\":\"a\\\"b\"}\n\n");
  datasets::detail::RecordStream reader(DataFile(R"({"tokens": ["New York", "is"]})", "a.jsonl"));
  const datasets::detail::SourceRecord record = reader.next().value_or(datasets::detail::SourceRecord());
  BOOST_TEST(record.tokens.size() == 2U);
  BOOST_TEST(reader.with_fields(record, {{"tags", "[1,2]", true}}) ==
             "{\"tokens\": [\"New York\", \"is\"],\"tags\":[1,2]}\n");
}

BOOST_AUTO_TEST_CASE(every_row_keeps_its_position) {
  BOOST_TEST(rewritten("id,text\n1,\n,\n3,c\n", "a.csv") == "id,text,label\n1,,\n,,\n3,c,c\n");
  BOOST_TEST(rewritten("id,text\n1,a,b\n2,c\n", "a.csv", {.skip_invalid = true}) ==
             "id,text,label\n\n2,c,c\n");
  BOOST_TEST(rewritten("id,text,,\n1,a,note,\n2,c\n", "a.csv") == "id,text,,label\n1,a,note,a\n2,c,,c\n");
  BOOST_TEST(rewritten("{\"id\":1}\n{\"text\":\"b\"}\n", "a.json") ==
             "{\"id\":1,\"label\":\"\"}\n{\"text\":\"b\",\"label\":\"b\"}\n");
}

BOOST_AUTO_TEST_CASE(every_container_is_written_back) {
  BOOST_TEST(rewritten("[\n {\n\"text\": \"a\"},\n {\"text\": \"b\"}\n]", "a.json") ==
             "{ \"text\": \"a\",\"label\":\"a\"}\n{\"text\": \"b\",\"label\":\"b\"}\n");
  BOOST_TEST(rewritten(R"([["a b", 1], ["c d", 0]])", "a.json") ==
             "[\"a b\", 1,\"a b\"]\n[\"c d\", 0,\"c d\"]\n");
  BOOST_TEST(rewritten(workbook({{"id", "text"}, {"1", "a, b"}}), "a.xlsx") ==
             "\uFEFFid,text,label\n1,\"a, b\",\"a, b\"\n");
  check_says(error_of([] { rewritten(workbook({{"text"}}), "a.txt"); }), "--format xlsx");
  BOOST_TEST(rewritten(archived({{"new.csv", "id|text\n1|a\n"}}), "a.zip") == "id|text|label\n1|a|a\n");
  BOOST_TEST(rewritten(archived({{"x/1.txt", "a"}, {"2.txt", ""}}), "a.zip") ==
             "file,text,label\n2.txt,,\nx/1.txt,a,a\n");
  BOOST_TEST(rewritten("sentence,word\n1,We\n1,left\n2,Go\n", "a.csv", {{.keep_words = true}}) ==
             "sentence,word,label\n1,We,2\n1,left,4\n2,Go,2\n");
}

BOOST_AUTO_TEST_CASE(a_byte_order_mark_comes_back) {
  BOOST_TEST(rewritten("\uFEFFtext\na\n", "a.csv") == "\uFEFFtext,label\na,a\n");
  BOOST_TEST(rewritten(encoded("\uFEFFtext\na\n", "UTF-16LE"), "a.tsv") == "\uFEFFtext\tlabel\na\ta\n");
  BOOST_TEST(rewritten("\uFEFF" + conllu_row("1", "Go"), "a.conllu") ==
             "\uFEFF" + conllu_row("1", "Go", "2"));
}

BOOST_AUTO_TEST_CASE(what_is_added_stays_text) {
  BOOST_TEST(rewritten("id,text\n1,=1+1\n2,@x\n3,-1\n4,-1+A1\n5,+0.5\n", "a.csv") ==
             "id,text,label\n1,=1+1,'=1+1\n2,@x,'@x\n3,-1,-1\n4,-1+A1,'-1+A1\n5,+0.5,+0.5\n");
  BOOST_TEST(rewritten("{\"text\":\"\\u009b\"}", "a.jsonl") ==
             "{\"text\":\"\\u009b\",\"label\":\"\\u009b\"}\n");
  const auto tagged = [](const std::string& bytes, const char* name, const char* tag) {
    datasets::detail::RecordStream reader(DataFile(bytes, name));
    return reader.with_tags(reader.next().value_or(datasets::detail::SourceRecord()), {tag});
  };
  BOOST_TEST(tagged(conllu_row("1", "Go"), "a.conllu", "a\tb\nc") == conllu_row("1", "Go", "a_b_c"));
  BOOST_TEST(tagged("Go X\n", "a.conll", "a b") == "Go X a_b\n");
  BOOST_TEST(tagged("Go,X\n", "a.conll", "=a,b") == "Go,X,\"'=a,b\"\n");
}

BOOST_AUTO_TEST_CASE(the_format_is_never_guessed_from_the_content) {
  datasets::detail::RecordStream reader(DataFile("label,text\n\n1 good\n", "a.txt"));
  std::string list;
  while (const auto record = reader.next()) list += fmt::format("{}:{}|", record->line, record->text);
  BOOST_TEST(list == "1:label,text|2:|3:1 good|");
  check_says(error_of([&] { reader.with_fields({}, {}); }), "the format text has no fields");
}

BOOST_AUTO_TEST_CASE(a_record_is_ready_only_when_all_of_it_has_arrived) {
  Pipe sentences;
  datasets::detail::RecordStream conllu(sentences.path(), {.format = Format::conllu});
  sentences.send(conllu_row("1", "Go"));
  BOOST_TEST(!conllu.ready());
  sentences.send(conllu_row("2", "on") + "\nbroken\n\n");
  BOOST_TEST(conllu.ready());
  const datasets::detail::SourceRecord record = conllu.next().value_or(datasets::detail::SourceRecord());
  BOOST_TEST(record.text == "Go on");
  check_says(error_of([&] { conllu.with_tags(record, {"X"}); }), "1 tag for a sentence of 2 tokens");
  BOOST_TEST(conllu.ready());
  check_says(error_of([&] { conllu.next(); }), ":4: the row has 1 column");

  Pipe rows;
  rows.send("id,text\n");
  datasets::detail::RecordStream csv(rows.path(), {.format = Format::csv});
  rows.send("1,\"two\n");
  BOOST_TEST(!csv.ready());
  rows.send("lines\"\n");
  BOOST_TEST(csv.ready());
  BOOST_TEST(csv.next().value_or(datasets::detail::SourceRecord()).text == "two\nlines");
}

BOOST_AUTO_TEST_SUITE_END()
