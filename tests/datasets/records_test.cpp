#include "files.hpp"

BOOST_AUTO_TEST_SUITE(records)
using namespace heed;
using namespace heed::datasets;
using namespace heed::test;

/// The file written back, with each token's tag its length and each text's label the text itself.
std::string rewritten(std::string_view bytes, std::string_view name, const ReadOptions& options = {}) {
  RecordReader reader(DataFile(bytes, name), options);
  std::string out = reader.header({"label"});
  while (const auto record = reader.next()) {
    std::vector<std::string> tags;
    for (const std::string& token : record->tokens) tags.push_back(std::to_string(token.size()));
    const bool sentences = reader.format() == Format::conllu || reader.format() == Format::conll;
    out +=
        sentences ? reader.with_tags(*record, tags) : reader.with_fields(*record, {{"label", record->text}});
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
  RecordReader reader(DataFile(R"({"tokens": ["New York", "is"]})", "a.jsonl"));
  const Record record = reader.next().value_or(Record());
  BOOST_TEST(record.tokens.size() == 2U);
  BOOST_TEST(reader.with_fields(record, {{"tags", "[1,2]", true}}) ==
             "{\"tokens\": [\"New York\", \"is\"],\"tags\":[1,2]}\n");
}

BOOST_AUTO_TEST_CASE(the_format_is_never_guessed_from_the_content) {
  RecordReader reader(DataFile("label,text\n\n1 good\n", "a.txt"));
  std::string list;
  while (const auto record = reader.next()) list += fmt::format("{}:{}|", record->line, record->text);
  BOOST_TEST(list == "1:label,text|2:|3:1 good|");
  check_says(error_of([&] { reader.with_fields({}, {}); }), "the format text has no fields");
}

BOOST_AUTO_TEST_CASE(a_record_is_ready_only_when_all_of_it_has_arrived) {
  Pipe sentences;
  RecordReader conllu(sentences.path(), {.format = Format::conllu});
  sentences.send(conllu_row("1", "Go"));
  BOOST_TEST(!conllu.ready());
  sentences.send(conllu_row("2", "on") + "\nbroken\n\n");
  BOOST_TEST(conllu.ready());
  const Record record = conllu.next().value_or(Record());
  BOOST_TEST(record.text == "Go on");
  check_says(error_of([&] { conllu.with_tags(record, {"X"}); }), "1 tag for a sentence of 2 tokens");
  BOOST_TEST(conllu.ready());
  check_says(error_of([&] { conllu.next(); }), ":4: the row has 1 column");

  Pipe rows;
  rows.send("id,text\n");
  RecordReader csv(rows.path(), {.format = Format::csv});
  rows.send("1,\"two\n");
  BOOST_TEST(!csv.ready());
  rows.send("lines\"\n");
  BOOST_TEST(csv.ready());
  BOOST_TEST(csv.next().value_or(Record()).text == "two\nlines");
}

BOOST_AUTO_TEST_SUITE_END()
