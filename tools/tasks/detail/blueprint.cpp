#include <algorithm>
#include <array>
#include <heed/core/error.hpp>
#include <heed/tasks/detail/blueprint.hpp>
#include <heed/tasks/detail/settings.hpp>
#include <heed/tasks/detail/shape.hpp>
#include <utility>

namespace heed::tasks::detail {
namespace {

/// The settings of a recipe that say how a BERT was fine-tuned. The others have no effect on one.
constexpr std::array<std::string_view, 9> bert_settings{"class_weights", "epochs",        "patience",
                                                        "batch_tokens",  "learning_rate", "warmup",
                                                        "beta2",         "weight_decay",  "clip_norm"};

Archive describe_bert(const Blueprint& blueprint, const BertBlueprint& bert) {
  Archive description = describe(Pretrained{.source = "",
                                            .task = blueprint.task,
                                            .options = bert.options,
                                            .pieces = bert.pieces,
                                            .labels = blueprint.lexicon.labels});
  Vocabularies lists;
  Settings settings{{"window", std::int64_t{blueprint.recipe.max_length} + 2}};
  if (bert.frozen_layers) settings["frozen_layers"] = to_setting(*bert.frozen_layers);
  if (blueprint.iob1) settings["iob1"] = to_setting(true);
  if (bert.knows_words) {
    lists = {{"tokenizer", blueprint.lexicon.tokenizer.rules()},
             {"rare_words", blueprint.rare_words},
             {"ambiguous_words", blueprint.ambiguous_words}};
  }
  for_each_setting(blueprint.recipe, [&](const char* name, const auto& value) {
    if (std::ranges::count(bert_settings, name) > 0) settings[name] = to_setting(value);
  });
  description.merge(describe_model(lists, settings, blueprint.task));
  return description;
}

Blueprint parse_bert(const Archive& checkpoint) {
  const Pretrained model = read_pretrained(checkpoint);
  Blueprint blueprint;
  blueprint.task = model.task;
  blueprint.learned_words = blueprint.lexicon.words.size();
  blueprint.lexicon.labels = datasets::Vocabulary(model.labels);
  if (model.labels.empty() && (model.task == "tagger" || model.task == "classifier")) {
    throw Error("it has no labels");
  }
  const bool has_window = checkpoint.contains("config/window");
  blueprint.recipe.max_length = pieces_per_window(
      has_window ? checkpoint.integer("config/window") : model.options.max_length, model.options);
  const bool knows_words = checkpoint.contains("vocabulary/tokenizer");
  if (knows_words) {
    blueprint.lexicon.tokenizer = datasets::Tokenizer(checkpoint.texts("vocabulary/tokenizer"));
    blueprint.rare_words = checkpoint.texts("vocabulary/rare_words");
    blueprint.ambiguous_words = checkpoint.texts("vocabulary/ambiguous_words");
  }
  blueprint.bert =
      BertBlueprint{.options = model.options, .pieces = model.pieces, .knows_words = knows_words};
  return blueprint;
}

Blueprint parse_blueprint(const Archive& checkpoint) {
  Blueprint blueprint;
  blueprint.task = checkpoint.text("task");
  blueprint.learned_words = checkpoint.integer("config/learned_words");
  blueprint.vector_width = checkpoint.integer("config/vector_width");
  blueprint.recipe = read_recipe(checkpoint);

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
  if (blueprint.bert) return describe_bert(blueprint, *blueprint.bert);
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
  if (blueprint.iob1) settings["iob1"] = to_setting(true);
  for_each_setting(blueprint.recipe,
                   [&](const char* name, const auto& value) { settings[name] = to_setting(value); });
  return describe_model(lists, settings, blueprint.task);
}

Blueprint read_blueprint(const Archive& checkpoint, std::string_view task) {
  const bool is_bert = holds_bert(checkpoint);
  if (!task.empty()) {
    check_task(checkpoint, task);
  } else if (!is_bert && checkpoint.text("task") != "classifier" && checkpoint.text("task") != "tagger") {
    check_task(checkpoint, "tagger or a classifier");
  }
  return naming_source(checkpoint, [&] {
    Blueprint blueprint = is_bert ? parse_bert(checkpoint) : parse_blueprint(checkpoint);
    read_if_set(checkpoint, "iob1", blueprint.iob1);
    return blueprint;
  });
}

Recipe read_recipe(const Archive& checkpoint) {
  Recipe recipe;
  for_each_setting(recipe, [&](const char* name, auto& value) { read_if_set(checkpoint, name, value); });
  check_recipe(recipe);
  return recipe;
}

void read_bert_recipe(const Archive& checkpoint, Recipe& recipe) {
  for_each_setting(recipe, [&](const char* name, auto& value) {
    if (std::ranges::count(bert_settings, name) > 0) read_if_set(checkpoint, name, value);
  });
  read_if_set(checkpoint, "dropout", recipe.dropout);
}

int pieces_per_window(Index length, const nn::BertOptions& bert) {
  if (length < 3 || length > bert.max_length) {
    throw Error("a window of {} pieces is outside 3 to {}, the most that this BERT reads", length,
                bert.max_length);
  }
  return static_cast<int>(length - 2);
}

void check_recipe(const Recipe& recipe) {
  check_shape(recipe, /*least_layers=*/0, /*least_length=*/1);
}

}  // namespace heed::tasks::detail
