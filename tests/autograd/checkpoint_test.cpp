#include <algorithm>
#include <boost/test/unit_test.hpp>
#include <heed/autograd/checkpoint.hpp>
#include <support/support.hpp>

BOOST_AUTO_TEST_SUITE(checkpoints)
using namespace heed;
using namespace heed::test;
using Shapes = std::map<std::string, Shape>;

/// Each value is `value`. Paths have two parts.
Parameters model_of(const Shapes& shapes, float value) {
  Parameters parameters;
  for (const auto& [path, shape] : shapes) {
    const auto slash = path.find('/');
    (parameters.root() / path.substr(0, slash))
        .parameter(path.substr(slash + 1), shape, init::constant(value));
  }
  return parameters;
}

/// The first value of each parameter, in the order of their paths.
std::string firsts(const Parameters& parameters) {
  std::string text;
  for (const Parameter& parameter : parameters.all())
    text += std::to_string(static_cast<int>(parameter.value().data()[0]));
  return text;
}

BOOST_AUTO_TEST_CASE(what_a_script_saves_is_enough_to_build_the_model_again) {
  const TemporaryFolder folder;
  const std::vector<std::string> words{"a", "saw", "锯"};
  Parameters trained({.seed = 5});
  const Tensor table = (trained.root() / "words").parameter("table", {3, 4}, init::normal(1));
  save(folder / "model.h5", trained, {{"words", words}},
       {{"width", 4}, {"dropout", 0.25F}, {"case", "kept"}});

  const Archive file = read_archive(folder / "model.h5");
  BOOST_TEST(file.text("task") == "custom");
  BOOST_TEST(file.real("config/dropout") == 0.25);
  BOOST_TEST(file.text("config/case") == "kept");
  BOOST_TEST(file.texts("vocabulary/words") == words);
  Parameters fresh({.initialize = false});
  const Shape shape{std::ssize(file.texts("vocabulary/words")), file.integer("config/width")};
  const Tensor held_by_a_module = (fresh.root() / "words").parameter("table", shape, init::normal(1));
  load(file, fresh);
  BOOST_TEST(std::ranges::equal(held_by_a_module.values(), table.values()));
  // They may share memory, but neither sees what is written to the other.
  Tensor(held_by_a_module).mutable_data()[0] += 1;
  BOOST_TEST(std::ranges::equal(file.tensor("parameters/words/table").values(), table.values()));
  Parameters other({.initialize = false});
  const Tensor borrowed = (other.root() / "words").parameter("table", shape, init::normal(1));
  load(file, other);
  Tensor(file.tensor("parameters/words/table")).mutable_data()[0] += 1;
  BOOST_TEST(std::ranges::equal(borrowed.values(), table.values()));
}

BOOST_AUTO_TEST_CASE(strict_loading_lists_every_difference_and_changes_nothing) {
  const TemporaryFolder folder;
  const std::string file = folder / "model.h5";
  save(file, model_of({{"a/fits", {2}}, {"b/old", {2}}, {"c/weight", {2, 3}}}, 1));
  Parameters model = model_of({{"a/fits", {2}}, {"b/new", {2}}, {"b/newer", {2}}, {"c/weight", {3, 2}}}, 7);
  BOOST_TEST(error_of([&] { load(file, model); }) ==
             file +
                 ": its parameters do not fit the model; missing from the file: b/new, b/newer; extra in the "
                 "file: b/old; misshapen: c/weight ([2, 3] in the file, [3, 2] in the model)");
  BOOST_TEST(firsts(model) == "7777");
}

BOOST_AUTO_TEST_CASE(a_long_list_of_differences_is_cut_and_a_weight_must_be_float32) {
  Shapes shapes;
  for (int i = 10; i < 40; ++i) shapes["layer/" + std::to_string(i)] = {1};
  Parameters model = model_of(shapes, 7);
  Archive checkpoint;
  checkpoint.set("parameters/layer/39", std::vector<double>{1});
  BOOST_TEST(contains(error_of([&] { load(checkpoint, model); }),
                      "layer/21 and 17 more; misshapen: layer/39 (not float32)"));
}

BOOST_AUTO_TEST_CASE(a_part_is_loaded_only_when_asked_for) {
  const TemporaryFolder folder;
  const std::string file = folder / "model.h5";
  save(file,
       model_of(
           {{"encoder/weight", {2}}, {"encoder2/weight", {2}}, {"head/weight", {5}}, {"spare/weight", {1}}},
           1));
  const auto loaded = [&](const LoadOptions& options) {
    Parameters model = model_of({{"encoder/weight", {2}}, {"encoder2/weight", {2}}, {"head/weight", {3}}}, 7);
    const std::string error = error_of([&] { load(file, model, options); });
    return firsts(model) + " " + error;
  };
  BOOST_TEST(loaded({}).starts_with("777 " + file));
  BOOST_TEST(loaded({.only = {"encoder"}}) == "177 (no error)");
  BOOST_TEST(loaded({.only = {"encoder/"}}) == "177 (no error)");
  BOOST_TEST(loaded({.only = {"encoder2/weight"}}) == "717 (no error)");
  BOOST_TEST(loaded({.except = {"head", "spare"}}) == "117 (no error)");
  BOOST_TEST(contains(loaded({.except = {"head"}}), "extra in the file: spare/weight"));
  BOOST_TEST(contains(loaded({.only = {"encoder", "head"}}), "misshapen: head/weight"));
  BOOST_TEST(loaded({.only = {"encodr"}}) ==
             "777 " + file + ": neither it nor the model has a parameter under \"encodr\"");
}

BOOST_AUTO_TEST_CASE(a_part_is_saved_and_loaded_with_the_same_options) {
  const TemporaryFolder folder;
  const std::string file = folder / "part.h5";
  const LoadOptions part{.except = {"head"}, .group = "best"};
  save(file, model_of({{"encoder/weight", {2}}, {"head/weight", {5}}}, 1), {}, {}, part);
  BOOST_TEST(!read_archive(file).contains("best/head"));
  Parameters model = model_of({{"encoder/weight", {2}}, {"head/weight", {3}}}, 7);
  load(file, model, part);
  BOOST_TEST(firsts(model) == "17");
}

BOOST_AUTO_TEST_CASE(weights_may_lie_in_another_group) {
  Archive checkpoint;
  checkpoint.merge(weights_of(model_of({{"a/weight", {2}}}, 1)), "parameters");
  checkpoint.merge(weights_of(model_of({{"a/weight", {2}}}, 2)), "training/best");
  Parameters model = model_of({{"a/weight", {2}}}, 7);
  load(checkpoint, model, {.group = "training/best"});
  BOOST_TEST(firsts(model) == "2");
}

BOOST_AUTO_TEST_CASE(a_damaged_file_leaves_the_model_untouched) {
  const TemporaryFolder folder;
  const Shapes shapes{{"a/first", {4}}, {"z/last", {4}}};
  save(folder / "model.h5", model_of(shapes, 12.078431F),
       {{"words", {"zebra", "the"}}});  // its bytes read "AAAA"
  const std::string bytes = read_file(folder / "model.h5");
  const auto changed_at = [&](std::size_t at) { return std::string(bytes).replace(at, 1, "B"); };
  Parameters model = model_of(shapes, 7);
  for (const std::string& damaged : {bytes.substr(0, bytes.size() - 1), changed_at(bytes.rfind("AAAAAAAA")),
                                     changed_at(bytes.find("zebra"))}) {
    const std::string file = folder.write("damaged.h5", damaged);
    BOOST_TEST(error_of([&] { load(file, model); }).starts_with(file + ": "));
    BOOST_TEST(firsts(model) == "77");
  }
}

BOOST_AUTO_TEST_SUITE_END()
