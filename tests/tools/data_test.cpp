#include <boost/test/unit_test.hpp>
#include <support/support.hpp>

BOOST_AUTO_TEST_SUITE(data_command)
using namespace heed::test;

Outcome heed_data(const std::string& arguments, std::string_view input) {
  return run("'" + build_path("heed") + "' data " + arguments, input);
}

BOOST_AUTO_TEST_CASE(examples_go_to_standard_output_and_the_summary_to_standard_error) {
  const Outcome texts = heed_data("classifier -", "Label;Text\r\n1.0;\"caf\xE9 \"\"A\"\"\"\r\n");
  BOOST_TEST(texts.status == 0);
  BOOST_TEST(texts.out == "{\"text\":\"café \\\"A\\\"\",\"label\":\"1\"}\n");
  BOOST_TEST(contains(texts.err, "standard input: 1 example (csv, Windows-1252, which is a guess"));

  const Outcome sentences = heed_data("tagger - --tag-column 2", "EU NNP B-ORG\n");
  BOOST_TEST(sentences.out == "{\"tokens\":[\"EU\"],\"tags\":[\"NNP\"]}\n");
  BOOST_TEST(heed_data("tagger -", sentences.out).out == sentences.out);
}

BOOST_AUTO_TEST_CASE(a_guess_is_announced_while_the_pipe_is_still_open) {
  const TemporaryFolder folder;
  const Outcome outcome = run(fmt::format(
      R"(cd '{}' && {{ printf 'caf\351\n'; timeout 60 sh -c 'until [ -s out ]; do sleep 0.02; done'; cp err early; true; }} )"
      R"(| '{}' predict '{}' >out 2>err; cat early)",
      folder.path().string(), build_path("heed"), source_path("tests/fixtures/format-1/classifier.h5")));
  BOOST_TEST(contains(outcome.out, "as Windows-1252, which is a guess"), outcome.out);
}

BOOST_AUTO_TEST_CASE(bad_input_and_wrong_usage_have_their_own_statuses) {
  const Outcome broken = heed_data("classifier -", "label,text\n1,\"good\n");
  BOOST_TEST(broken.status == 1);
  BOOST_TEST(broken.out.empty());
  BOOST_TEST(contains(broken.err, "standard input:2: the quote opened here is never closed"));
  BOOST_TEST(heed_data("classifier - --format xml", "").status == 2);
}

BOOST_AUTO_TEST_SUITE_END()
