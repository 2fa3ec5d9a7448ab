#include <boost/test/unit_test.hpp>
#include <support/support.hpp>

BOOST_AUTO_TEST_SUITE(data_command)
using namespace heed::test;

Outcome heed_data(const std::string& arguments, std::string_view input) {
  return run("'" + build_path("heed") + "' data " + arguments, input);
}

BOOST_AUTO_TEST_CASE(examples_go_to_standard_output_and_the_summary_to_standard_error) {
  const Outcome texts =
      heed_data("classifier - --encoding cp1252", "Label;Text\r\n1.0;\"caf\xE9 \"\"A\"\"\"\r\n");
  BOOST_TEST(texts.status == 0);
  BOOST_TEST(texts.out == "{\"text\":\"café \\\"A\\\"\",\"label\":\"1\"}\n");
  BOOST_TEST(contains(texts.err, "standard input: 1 example (csv, cp1252)"));

  const Outcome sentences = heed_data("tagger - --tag-column 2", "EU NNP B-ORG\n");
  BOOST_TEST(sentences.out == "{\"tokens\":[\"EU\"],\"tags\":[\"NNP\"]}\n");
  BOOST_TEST(heed_data("tagger -", sentences.out).out == sentences.out);
}

/// Runs a script in `folder`, where `train TASK FILE FLAGS...` makes a tiny m.h5.
Outcome in_folder(const TemporaryFolder& folder, const std::string& script) {
  return run(fmt::format(
      "cd '{}'; HEED='{}'\ntrain() {{ task=$1 file=$2; shift 2; $HEED train $task --train $file --dev $file "
      "--out m.h5 "
      "--width 16 --heads 2 --layers 1 --epochs 40 --learning-rate 0.02 \"$@\" >/dev/null; }}\n{}",
      folder.path().string(), build_path("heed"), script));
}

BOOST_AUTO_TEST_CASE(a_classifier_remembers_its_columns_and_answers_no_empty_text) {
  const TemporaryFolder folder;
  folder.write("old.csv", "remark,mood\nso good,=up\nso bad,down\nvery good,=up\nvery bad,down\n");
  folder.write("new.csv",
               "text,label,remark,mood\nso bad,a,so good,=up\nso good,b,so bad,down\nso good,c,,\n");
  BOOST_TEST_REQUIRE(
      in_folder(folder, "train classifier old.csv --text-column remark --label-column mood").status == 0);
  BOOST_TEST(contains(in_folder(folder, "$HEED eval m.h5 new.csv --json").out, "\"accuracy\":1.0"));
  BOOST_TEST(in_folder(folder, "$HEED predict m.h5 new.csv | cut -d, -f5").out ==
             "predicted_label\n'=up\ndown\n\n");
  BOOST_TEST(in_folder(folder, "echo | $HEED predict m.h5").out == "\n");
  BOOST_TEST(in_folder(folder, "echo | $HEED predict m.h5 --json").out ==
             "{\"label\":null,\"probability\":null}\n");
  BOOST_TEST(contains(in_folder(folder, R"(echo '{"remark":null}' | $HEED predict m.h5 --format json)").out,
                      "\"predicted_label\":null"));
}

BOOST_AUTO_TEST_CASE(a_tagger_remembers_the_names_of_its_tags_and_fills_a_table) {
  const TemporaryFolder folder;
  folder.write("words.csv", "sentence,word,tag\n1,See,0\n1,Rome,1\n2,Oslo,1\n2,waits,0\n");
  folder.write("names.txt", "O\nLOC-B\n");
  BOOST_TEST_REQUIRE(
      in_folder(folder, "train tagger words.csv --tag-names names.txt && rm names.txt").status == 0);
  BOOST_TEST(
      contains(in_folder(folder, "$HEED eval m.h5 words.csv --json").out, "\"spans\":{\"precision\":1.0"));
  BOOST_TEST(in_folder(folder, "$HEED predict m.h5 words.csv").out ==
             "sentence,word,tag,predicted_tags\n1,See,0,O\n1,Rome,1,LOC-B\n2,Oslo,1,LOC-B\n2,waits,0,O\n");
}

BOOST_AUTO_TEST_CASE(labels_may_come_in_a_file_of_their_own) {
  const TemporaryFolder folder;
  folder.write("labels", "up\n");
  BOOST_TEST(heed_data("classifier - '" + folder / "labels" + "'", "so good\n").out ==
             "{\"text\":\"so good\",\"label\":\"up\"}\n");
}

BOOST_AUTO_TEST_CASE(bad_input_and_wrong_usage_have_their_own_statuses) {
  const Outcome broken = heed_data("classifier -", "label,text\n1,\"good\n");
  BOOST_TEST(broken.status == 1);
  BOOST_TEST(broken.out.empty());
  BOOST_TEST(contains(broken.err, "standard input:2: the quote opened here is never closed"));
  BOOST_TEST(heed_data("classifier - --format xml", "").status == 2);
}

BOOST_AUTO_TEST_SUITE_END()
