#include <algorithm>
#include <boost/test/unit_test.hpp>
#include <cmath>
#include <heed/autograd/checkpoint.hpp>
#include <nlohmann/json.hpp>
#include <support/support.hpp>

BOOST_AUTO_TEST_SUITE(inspecting)
using namespace heed;
using namespace heed::test;

Archive checkpoint_to_inspect() {
  Archive checkpoint =
      describe_model({{"words", {"猫", "\x1b[2Jwiped", "\xff"}}}, {{"width", 2}, {"note\a", "two\nlines"}});
  checkpoint.set("parameters/encoder/0/weight", Tensor({2, 2}, {1, 3, 5, 7}));
  checkpoint.set("parameters/encoder/bias", Tensor({4}, {NAN, 2, INFINITY, NAN}));
  checkpoint.set("parameters/nothing", Tensor::zeros({0}));
  checkpoint.set("history/step", std::vector<std::int64_t>{10, 20});
  checkpoint.set("history/loss", std::vector<double>{1.5, 0.75});
  checkpoint.set("training/step", 20);
  checkpoint.set("training/moments/first", Tensor::zeros({2}));
  return checkpoint;
}

Outcome inspect(const std::string& flags) {
  const TemporaryFolder folder;
  write_archive(folder / "model.h5", checkpoint_to_inspect());
  return run("cd '" + folder / "" + "' && '" + build_path("heed") + "' inspect model.h5 " + flags);
}

BOOST_AUTO_TEST_CASE(the_text_shows_settings_tree_and_history) {
  const Outcome outcome = inspect("");
  BOOST_TEST(outcome.status == 0);
  BOOST_TEST(outcome.out.starts_with(
      "model.h5: task custom, format 1, 8 parameters, checksums verified\n\nSummary\n  task "));
  BOOST_TEST(outcome.out.substr(outcome.out.find("Settings")) == R"(Settings
  note\u0007  two\u000alines
  width       2

Parameters
              shape   count  mean  std    min  max
  encoder/            8
    0/                4
      weight  [2, 2]  4       4     2.24   1    7
    bias      [4]     4       2     0      2    2  2 NaN  1 infinite
  nothing     [0]     0      -     -      -    -

Vocabulary sizes
  words  3

History
  step  loss
  10    1.5
  20    0.75

State of the run
  step  20
)");
}

BOOST_AUTO_TEST_CASE(the_vocabulary_is_readable_and_cannot_steer_the_terminal) {
  BOOST_TEST(inspect("--vocabulary")
                 .out.ends_with("Vocabulary: words\n  0  猫\n  1  \\u001b[2Jwiped\n  2  \\xff\n"));
}

BOOST_AUTO_TEST_CASE(the_json_holds_the_same) {
  auto report = nlohmann::json::parse(inspect("--json --vocabulary").out);
  BOOST_TEST(report["task"] == "custom");
  BOOST_TEST(report["config"]["width"] == 2);
  BOOST_TEST(report["parameter_count"] == 8);
  BOOST_TEST(report["parameters"]["encoder/0/weight"]["shape"].dump() == "[2,2]");
  BOOST_TEST(report["parameters"]["encoder/0/weight"]["std"] == std::sqrt(5.0));
  BOOST_TEST(report["parameters"]["encoder/bias"]["nan"] == 2);
  BOOST_TEST(report["history"]["loss"][1] == 0.75);
  BOOST_TEST(report["vocabulary"]["words"][0] == "猫");
  BOOST_TEST(!nlohmann::json::parse(inspect("--json").out).contains("vocabulary"));
}

BOOST_AUTO_TEST_CASE(damage_gives_one_line_and_nothing_from_hdf5) {
  const TemporaryFolder folder;
  write_archive(folder / "model.h5", checkpoint_to_inspect());
  const std::string bytes = read_file(folder / "model.h5");
  const auto changed_at = [&](std::size_t at) {
    return std::string(bytes).replace(at, 1, 1, static_cast<char>(~bytes.at(at)));
  };
  for (const std::string& damaged :
       {bytes.substr(0, 2000), changed_at(bytes.find("wiped")), changed_at(bytes.rfind("OHDR") + 20)}) {
    const std::string file = folder.write("damaged.h5", damaged);
    // HDF5 leaks a damaged header, which a sanitised build would report.
    const Outcome outcome =
        run("LSAN_OPTIONS=detect_leaks=0 '" + build_path("heed") + "' inspect '" + file + "'");
    BOOST_TEST(outcome.status == 1);
    BOOST_TEST(outcome.out.empty());
    BOOST_TEST(outcome.err.starts_with("heed: " + file + ": "));
    BOOST_TEST(std::ranges::count(outcome.err, '\n') == 1, outcome.err);
  }
}

BOOST_AUTO_TEST_SUITE_END()
