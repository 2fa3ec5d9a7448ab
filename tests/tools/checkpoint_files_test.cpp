#include <fmt/format.h>

#include <algorithm>
#include <boost/test/unit_test.hpp>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <heed/core/archive.hpp>
#include <nlohmann/json.hpp>
#include <sstream>
#include <support/support.hpp>

// Checkpoints as the world meets them: through the HDF5 tools, h5py, later releases, kills and damage.
BOOST_AUTO_TEST_SUITE(checkpoint_files)
using namespace heed;
using namespace heed::test;

/// The blocks of docs/checkpoints.md in one language.
std::vector<std::string> blocks_in(const std::string& language) {
  const std::string page = read_file(source_path("docs/checkpoints.md"));
  const std::string opening = "```" + language + "\n";
  std::vector<std::string> blocks;
  for (std::size_t at = 0; (at = page.find(opening, at)) != std::string::npos;) {
    at += opening.size();
    blocks.push_back(page.substr(at, page.find("```", at) - at));
  }
  return blocks;
}

Outcome run_in(const TemporaryFolder& folder, const std::string& command, std::string_view input = {}) {
  return run(fmt::format("cd '{}' && {}", folder.path().string(), command), input);
}

Archive train_tagger(const TemporaryFolder& folder, const std::string& name, int seed) {
  const Outcome outcome = run(fmt::format(
      "'{}' train tagger --train '{}' --out '{}' --width 8 --heads 2 --layers 1 --epochs 2 --seed {}",
      build_path("heed"), source_path("datasets/samples/tagged-dev.conllu"), folder / name, seed));
  BOOST_REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  return read_archive(folder / name);
}

/// A Python that has h5py; or nothing, with a message that the test is skipped.
std::optional<std::string> python_with_h5py() {
  if (const char* named = std::getenv("HEED_PYTHON"); named != nullptr && *named != '\0') return named;
  for (const std::string python :
       {"python3", "/usr/bin/python3"}) {  // the system's packages serve the second
    if (run(python + " -c 'import h5py'").status == 0) return python;
  }
  BOOST_TEST_MESSAGE("skipped: set HEED_PYTHON to a Python with h5py");
  return std::nullopt;
}

const std::string documented_weight = "parameters/encoder/layers/0/attention/qkv/weight";

BOOST_AUTO_TEST_CASE(the_recipes_show_what_they_promise) {
  const TemporaryFolder folder;
  const Archive tagger = train_tagger(folder, "tagger.h5", 1);
  train_tagger(folder, "other.h5", 2);
  const Tensor& weight = tagger.tensor(documented_weight);
  const auto& labels = tagger.texts("vocabulary/labels");
  const auto& loss = tagger.reals("history/loss");
  const std::vector<std::string> promised{
      "/" + documented_weight + " Dataset {24, 8}",
      "ATTRIBUTE \"heads\"",
      "(0): 8\n",
      fmt::format("(2,2): {:g}, {:g},", weight.at({2, 2}), weight.at({2, 3})),
      fmt::format("(3): \"{}\",\n", labels.at(3)),
      fmt::format("(0): {:g}, {:g}", loss.at(0), loss.at(1)),
      "qkv/weight>\n192 differences found",
  };
  const std::vector<std::string> recipes = blocks_in("sh");
  BOOST_REQUIRE(recipes.size() == promised.size());
  for (std::size_t i = 0; i < recipes.size(); ++i) {
    const Outcome outcome = run_in(folder, recipes[i]);
    BOOST_TEST(outcome.status == (recipes[i].starts_with("h5diff") ? 1 : 0), recipes[i] << outcome.err);
    BOOST_TEST(contains(outcome.out, promised[i]), recipes[i] << "lacks " << promised[i] << " in\n"
                                                              << outcome.out);
  }
}

BOOST_AUTO_TEST_CASE(h5py_reads_a_model_and_its_edits_load) {
  const auto python = python_with_h5py();
  if (!python) return;
  const TemporaryFolder folder;
  Archive tagger = train_tagger(folder, "tagger.h5", 1);
  tagger.set("vocabulary/awkward",
             std::vector<std::string>{std::string(3000, 'x'), std::string("\0\x10+", 3), "猫", ""});
  write_archive(folder / "tagger.h5", tagger);

  const Outcome check =
      run_in(folder, fmt::format("'{}' '{}' '{}' tagger.h5", *python,
                                 source_path("tools/bench/check_h5py.py"), build_path("heed")));
  BOOST_TEST(check.status == 0, check.err);

  const Outcome recipe = run_in(folder, "'" + *python + "' -", blocks_in("python").at(0));
  BOOST_TEST((recipe.out.starts_with("tagger ") && contains(recipe.out, "'NOUN'")), recipe.out << recipe.err);
  const Tensor edited = read_archive(folder / "tagger.h5").tensor(documented_weight);
  BOOST_TEST(std::ranges::count(edited.values().first(8), 0.0F) == 8);
  BOOST_TEST(
      std::ranges::equal(edited.values().subspan(8), tagger.tensor(documented_weight).values().subspan(8)));
  BOOST_TEST(run_in(folder, "'" + build_path("heed") + "' predict tagger.h5", "I saw a saw\n")
                 .out.starts_with("I/"));
}

/// Whether `found` has all that `expected` has. Rounding differs between CPUs, so numbers need only be close.
bool agrees(const nlohmann::json& found, const nlohmann::json& expected) {
  const nlohmann::json leaves = found.flatten();
  const nlohmann::json wanted = expected.flatten();
  for (const auto& [path, value] : wanted.items()) {
    if (!leaves.contains(path)) return false;
    if (value.is_number() ? std::abs(leaves[path].get<double>() - value.get<double>()) > 1e-4
                          : leaves[path] != value)
      return false;
  }
  return true;
}

std::string fixture(const std::string& name) {
  return source_path("tests/fixtures/format-1/" + name);
}

void check_predicts_as_recorded(const std::string& model, const std::string& name) {
  BOOST_TEST_INFO_SCOPE(name);
  const Outcome outcome = run(fmt::format("'{}' predict '{}' '{}' --json", build_path("heed"), model,
                                          fixture(name == "masked-lm" ? "masked.txt" : "input.txt")));
  BOOST_REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  const std::string recorded = read_file(fixture(name + ".jsonl"));
  BOOST_REQUIRE(!recorded.empty());
  BOOST_REQUIRE(std::ranges::count(outcome.out, '\n') == std::ranges::count(recorded, '\n'));
  std::istringstream found_lines(outcome.out);
  std::istringstream expected_lines(recorded);
  for (std::string found, expected;
       std::getline(found_lines, found) && std::getline(expected_lines, expected);) {
    BOOST_TEST(agrees(nlohmann::json::parse(found), nlohmann::json::parse(expected)),
               found << " is not " << expected);
  }
}

BOOST_AUTO_TEST_CASE(models_of_format_1_still_predict_the_same) {
  std::vector<std::string> names{"tagger",    "segmenter",   "classifier",     "vectors",
                                 "masked-lm", "bert-tagger", "bert-classifier"};
  if (HEED_WITH_SENTENCEPIECE != 0) names.emplace_back("translator");
  for (const std::string& name : names) check_predicts_as_recorded(fixture(name + ".h5"), name);
}

BOOST_AUTO_TEST_CASE(a_run_of_format_1_still_resumes) {
  const TemporaryFolder folder;
  std::filesystem::copy_file(fixture("run.resume.h5"), folder / "run.resume.h5");
  const Outcome outcome =
      run_in(folder, fmt::format("'{0}' train classifier --train '{1}' --dev '{1}' --out run.h5 "
                                 "--width 2 --heads 1 --max-length 4 --epochs 2 --resume",
                                 build_path("heed"), fixture("run.txt")));
  BOOST_REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  BOOST_TEST(!contains(outcome.err, "epoch 1/2"), "it started afresh: " << outcome.err);
  check_predicts_as_recorded(folder / "run.h5", "run");
}

BOOST_AUTO_TEST_CASE(a_short_stress_run_loses_nothing) {
  const Outcome outcome = run("'" + source_path("tests/stress/run") + "' 4 12");
  BOOST_TEST(outcome.status == 0, outcome.err);
  BOOST_TEST((outcome.out.starts_with("4 kills") && contains(outcome.out, "12 damaged files")), outcome.out);
}

BOOST_AUTO_TEST_SUITE_END()
