#include <fmt/format.h>

#include <algorithm>
#include <boost/test/unit_test.hpp>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <heed/core/archive.hpp>
#include <nlohmann/json.hpp>
#include <sstream>
#include <support/needs.hpp>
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

/// Empty if there is none.
std::string python_with_h5py() {
  if (const char* named = std::getenv("HEED_PYTHON"); named != nullptr && *named != '\0') return named;
  for (std::string python : {"python3", "/usr/bin/python3"}) {  // the system's packages serve the second
    if (run(python + " -c 'import h5py'").status == 0) return python;
  }
  return "";
}

auto needs_h5py() {
  return needs([] { return !python_with_h5py().empty(); }, "a Python with h5py, which HEED_PYTHON may name");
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
  std::vector<std::string> recipes;
  std::istringstream lines(blocks_in("sh").at(0));
  for (std::string line; std::getline(lines, line);) recipes.push_back(line);
  BOOST_REQUIRE(recipes.size() == promised.size());
  for (std::size_t i = 0; i < recipes.size(); ++i) {
    const Outcome outcome = run_in(folder, recipes[i]);
    BOOST_TEST(outcome.status == (recipes[i].starts_with("h5diff") ? 1 : 0), recipes[i] << outcome.err);
    BOOST_TEST(contains(outcome.out, promised[i]), recipes[i] << "lacks " << promised[i] << " in\n"
                                                              << outcome.out);
  }
}

BOOST_AUTO_TEST_CASE(h5py_reads_a_model_and_its_edits_load, *needs_h5py()) {
  const std::string python = python_with_h5py();
  const TemporaryFolder folder;
  Archive tagger = train_tagger(folder, "tagger.h5", 1);
  tagger.set("vocabulary/awkward",
             std::vector<std::string>{std::string(3000, 'x'), std::string("\0\x10+", 3), "猫", ""});
  write_archive(folder / "tagger.h5", tagger);

  const Outcome check =
      run_in(folder, fmt::format("'{}' '{}' '{}' tagger.h5", python, source_path("tools/bench/check_h5py.py"),
                                 build_path("heed")));
  BOOST_TEST(check.status == 0, check.err);

  const Outcome recipe = run_in(folder, "'" + python + "' -", blocks_in("python").at(0));
  BOOST_TEST((recipe.out.starts_with("tagger ") && contains(recipe.out, "'NOUN'")), recipe.out << recipe.err);
  const Tensor edited = read_archive(folder / "tagger.h5").tensor(documented_weight);
  BOOST_TEST(std::ranges::count(edited.values().first(8), 0.0F) == 8);
  BOOST_TEST(
      std::ranges::equal(edited.values().subspan(8), tagger.tensor(documented_weight).values().subspan(8)));
  BOOST_TEST(run_in(folder, "'" + build_path("heed") + "' predict tagger.h5", "I saw a saw\n")
                 .out.starts_with("I/"));
}

/// Whether `found` has all that `expected` has. Rounding differs between CPUs, so numbers need only be close.
bool agrees(const nlohmann::json& found, const nlohmann::json& expected, double tolerance) {
  const nlohmann::json leaves = found.flatten();
  const nlohmann::json wanted = expected.flatten();
  for (const auto& [path, value] : wanted.items()) {
    if (!leaves.contains(path)) return false;
    if (value.is_number() ? std::abs(leaves[path].get<double>() - value.get<double>()) > tolerance
                          : leaves[path] != value)
      return false;
  }
  return true;
}

std::string fixture(const std::string& name) {
  return source_path("tests/fixtures/format-1/" + name);
}

void check_predicts_as_recorded(const std::string& model, const std::string& name, double tolerance = 1e-4,
                                const std::string& inputs = "") {
  BOOST_TEST_INFO_SCOPE(name);
  std::string input = inputs + (name.ends_with("masked-lm") ? "masked.txt" : "input.txt");
  if (name == "pairs") input = "pairs.txt";
  const Outcome outcome =
      run(fmt::format("'{}' predict '{}' '{}' --json", build_path("heed"), model, fixture(input)));
  BOOST_REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  const std::string recorded = read_file(fixture(name + ".jsonl"));
  BOOST_REQUIRE(!recorded.empty());
  BOOST_REQUIRE(std::ranges::count(outcome.out, '\n') == std::ranges::count(recorded, '\n'));
  std::istringstream found_lines(outcome.out);
  std::istringstream expected_lines(recorded);
  for (std::string found, expected;
       std::getline(found_lines, found) && std::getline(expected_lines, expected);) {
    BOOST_TEST(agrees(nlohmann::json::parse(found), nlohmann::json::parse(expected), tolerance),
               found << " is not " << expected);
  }
}

BOOST_AUTO_TEST_CASE(models_of_format_1_still_predict_the_same) {
  std::vector<std::string> names{"tagger",       "segmenter",   "classifier",      "vectors",
                                 "masked-lm",    "bert-tagger", "bert-classifier", "linear-classifier",
                                 "multi-label",  "pairs",       "roberta-tagger",  "xlm-roberta-classifier",
                                 "few-examples", "entities",    "parser",          "bert-parser"};
  if (HEED_WITH_SENTENCEPIECE != 0) names.emplace_back("translator");
  for (const std::string& name : names) check_predicts_as_recorded(fixture(name + ".h5"), name);
}

BOOST_AUTO_TEST_CASE(models_that_normalise_still_predict_the_same) {
  const std::string folder = "../normalising/";
  std::vector<std::string> names{"linear-classifier", "tagger", "parser", "masked-lm"};
  if (HEED_WITH_SENTENCEPIECE != 0) names.emplace_back("translator");
  for (const std::string& name : names)
    check_predicts_as_recorded(fixture(folder + name + ".h5"), folder + name, 1e-4, folder);
}

BOOST_AUTO_TEST_CASE(models_of_the_newer_families_still_predict_the_same) {
  for (const std::string name : {"language-model", "modernbert-classifier", "gpt2-tagger"})
    check_predicts_as_recorded(fixture("../newer-families/" + name + ".h5"), "../newer-families/" + name,
                               1e-4, "../normalising/");
}

// Where another CPU rounds a float32 input otherwise, its int8 number may differ by a whole step.
BOOST_AUTO_TEST_CASE(models_of_format_2_still_predict_the_same) {
  for (const std::string name : {"../format-2/linear-classifier", "../format-2/bert-classifier"}) {
    check_predicts_as_recorded(fixture(name + ".h5"), name, 0.01);
  }
}

BOOST_AUTO_TEST_CASE(a_model_that_does_not_suit_its_use_is_named) {
  const TemporaryFolder folder;
  const auto complaint = [&](const std::string& arguments) {
    return run_in(folder, fmt::format("'{}' {}", build_path("heed"), arguments)).err;
  };
  const auto start_from = [&](const std::string& model) {
    return complaint(fmt::format(
        "train classifier --train a.txt --dev a.txt --epochs 1 --out a.h5 --overwrite --from '{}'", model));
  };
  folder.write("a.txt", "__label__a 很好\n__label__b 不好\n");
  BOOST_TEST(contains(start_from(fixture("masked-lm.h5")), "100% of the training text's pieces are unknown"));
  BOOST_TEST(contains(start_from(fixture("translator.h5")), "a translator, not a model with a backbone"));

  Archive padded = read_archive(fixture("masked-lm.h5"));
  padded.set("config/vocabulary_size", Index{1000});
  padded.set("parameters/bert/embeddings/words/weight", Tensor::zeros({1000, 8}));
  write_archive(folder / "padded.h5", padded);
  BOOST_TEST(contains(start_from("padded.h5"), "pieces, but the model 1000"));

  complaint(fmt::format("export '{}' --out exported", fixture("tagger.h5")));
  BOOST_TEST(contains(start_from("exported"), "does not load back"));
}

// No flag repeats the run's settings, and it lacks two, as the runs of an older release would.
BOOST_AUTO_TEST_CASE(a_run_of_format_1_still_resumes) {
  const TemporaryFolder folder;
  Archive stopped = read_archive(fixture("run.resume.h5"));
  stopped.erase("config/sinusoid_scale");
  stopped.erase("training/settings/accumulate");
  write_archive(folder / "run.resume.h5", stopped);
  const std::string resume =
      fmt::format("'{0}' train classifier --train '{1}' --dev '{1}' --out run.h5 --resume",
                  build_path("heed"), fixture("run.txt"));
  BOOST_TEST(contains(run_in(folder, resume + " --heads 2").err, "config/heads was 1 and is now 2"));
  const Outcome outcome = run_in(folder, resume);
  BOOST_REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  BOOST_TEST(contains(outcome.err, "resuming after step"), outcome.err);

  constexpr double tolerance = 1e-3;  // each step adds to the differences in rounding
  const nlohmann::json loss = read_archive(folder / "run.h5").reals("history/loss");
  const nlohmann::json recorded =
      nlohmann::json::parse(read_file(fixture("run.json"))).at("history").at("loss");
  BOOST_TEST(agrees(loss, recorded, tolerance), loss.dump() << " is not " << recorded.dump());
  check_predicts_as_recorded(folder / "run.h5", "run", tolerance);
}

BOOST_AUTO_TEST_CASE(a_short_stress_run_loses_nothing) {
  const Outcome outcome = run("'" + source_path("tests/stress/run") + "' 4 12");
  BOOST_TEST(outcome.status == 0, outcome.err);
  BOOST_TEST((outcome.out.starts_with("4 kills") && contains(outcome.out, "12 damaged files")), outcome.out);
}

BOOST_AUTO_TEST_SUITE_END()
