// The tagger and sentiment scripts train on the samples, and a new process then uses what they saved.
#include <algorithm>
#include <boost/test/unit_test.hpp>
#include <support/support.hpp>

BOOST_AUTO_TEST_SUITE(text_examples)
using namespace heed::test;

struct Example {
  std::string name;
  TemporaryFolder folder{};

  /// Runs in a folder that has the samples where a checkout has them.
  Outcome operator()(const std::string& arguments) const {
    if (!exists(folder.path() / "datasets"))
      create_directory_symlink(source_path("datasets"), folder.path() / "datasets");
    return run("cd '" + folder.path().string() + "' && env -u HEED_DATA '" + build_path("examples/" + name) +
               "' " + arguments);
  }
};

BOOST_AUTO_TEST_CASE(pos_tagger) {
  const Example tagger{"pos_tagger"};
  const Outcome trained = tagger("");
  BOOST_TEST_REQUIRE(trained.status == 0, trained.err);
  BOOST_TEST(contains(trained.out, "I/PRON saw/VERB a/DET saw/"), trained.out);
  BOOST_TEST(tagger("tagger.h5 'She opened the door.'").out ==
             "She/PRON opened/VERB the/DET door/NOUN ./PUNCT\n");

  std::string beyond_the_positions;
  for (int i = 0; i < 600; ++i) beyond_the_positions += "a ";
  BOOST_TEST(std::ranges::count(tagger("tagger.h5 '" + beyond_the_positions + "'").out, '/') == 600);
  const Outcome missing = tagger("absent.h5 text");
  BOOST_TEST((missing.status == 1 && contains(missing.err, "absent.h5")));
}

BOOST_AUTO_TEST_CASE(sentiment) {
  const Example classifier{"sentiment"};
  const Outcome trained =
      classifier("datasets/samples/reviews-train.txt datasets/samples/reviews-train.txt model.h5");
  BOOST_TEST_REQUIRE(trained.status == 0, trained.err);
  BOOST_TEST(classifier("model.h5 'A delightful, wonderful movie.'").out.starts_with("1\t"));
  BOOST_TEST(classifier("model.h5 'A lazy, ugly piece of work.'").out.starts_with("0\t"));
}

BOOST_AUTO_TEST_SUITE_END()
