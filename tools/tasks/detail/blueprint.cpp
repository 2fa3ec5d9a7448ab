#include <heed/core/error.hpp>
#include <heed/tasks/detail/blueprint.hpp>
#include <heed/tasks/detail/settings.hpp>
#include <utility>

namespace heed::tasks::detail {
namespace {

Blueprint parse_blueprint(const Archive& checkpoint) {
  Blueprint blueprint;
  blueprint.task = checkpoint.text("task");
  blueprint.learned_words = checkpoint.integer("config/learned_words");
  blueprint.vector_width = checkpoint.integer("config/vector_width");
  for_each_setting(blueprint.recipe, [&](const std::string& name, auto& value) {
    if (checkpoint.contains("config/" + name)) read_setting(checkpoint, "config/" + name, value);
  });
  check_recipe(blueprint.recipe);

  datasets::Lexicon::Lists lists{{"features", datasets::describe(blueprint.recipe.features)}};
  for (const std::string name : {"tokenizer", "words", "labels"}) {
    lists[name] = checkpoint.texts("vocabulary/" + name);
  }
  blueprint.lexicon = datasets::Lexicon::from_lists(std::move(lists));
  if (blueprint.lexicon.labels.size() == 0) throw Error("it has no labels");
  if (blueprint.learned_words < 1 || blueprint.learned_words > blueprint.lexicon.words.size()) {
    throw Error("config/learned_words does not fit the vocabulary");
  }
  if (blueprint.task == "tagger") {
    blueprint.fine_labels = checkpoint.texts("vocabulary/fine_labels");
    blueprint.rare_words = checkpoint.texts("vocabulary/rare_words");
    blueprint.ambiguous_words = checkpoint.texts("vocabulary/ambiguous_words");
  }
  return blueprint;
}

}  // namespace

Archive describe(const Blueprint& blueprint) {
  Vocabularies lists = blueprint.lexicon.lists();
  lists.erase("features");  // they are among the settings
  if (blueprint.task == "tagger") {
    lists["fine_labels"] = blueprint.fine_labels;
    lists["rare_words"] = blueprint.rare_words;
    lists["ambiguous_words"] = blueprint.ambiguous_words;
  }
  Settings settings{{"learned_words", blueprint.learned_words},
                    {"vector_width", blueprint.vector_width},
                    {"tokenizer", lists.at("tokenizer").front()}};
  for_each_setting(blueprint.recipe,
                   [&](const char* name, const auto& value) { settings[name] = to_setting(value); });
  return describe_model(lists, settings, blueprint.task);
}

Blueprint read_blueprint(const Archive& checkpoint, std::string_view task) {
  if (task.empty()) task = checkpoint.text("task") == "classifier" ? "classifier" : "tagger";
  check_task(checkpoint, task);
  return naming_source(checkpoint, [&] { return parse_blueprint(checkpoint); });
}

void check_recipe(const Recipe& recipe) {
  const auto check = [](const char* name, int value, int least, int most) {
    if (value < least || value > most) throw Error("{} is {}, outside {} to {}", name, value, least, most);
  };
  check("width", recipe.width, 1, 16'384);
  check("heads", recipe.heads, 1, 16'384);
  check("layers", recipe.layers, 0, 256);
  check("feed_forward", recipe.feed_forward, 1, 65'536);
  check("relative_reach", recipe.relative_reach, 0, 65'536);
  check("max_length", recipe.max_length, 1, 65'536);
  if (recipe.width % recipe.heads != 0) {
    throw Error("a width of {} does not divide into {} heads", recipe.width, recipe.heads);
  }
}

}  // namespace heed::tasks::detail
