#include <algorithm>
#include <array>
#include <charconv>
#include <heed/core/error.hpp>
#include <heed/tasks/detail/blueprint.hpp>
#include <utility>

namespace heed::tasks::detail {
namespace {

constexpr std::array<std::string_view, 3> position_names{"learned", "sinusoidal", "none"};
constexpr std::string_view feature_separator = "; ";

using Setting = Settings::mapped_type;

Setting to_setting(int value) {
  return std::int64_t{value};
}

/// By way of its shortest digits, so that 0.1 does not show as 0.10000000149.
Setting to_setting(float value) {
  const std::string digits = fmt::format("{}", value);
  double widened = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), widened);
  return widened;
}

Setting to_setting(Positions value) {
  return std::string(position_names.at(static_cast<std::size_t>(value)));
}

Setting to_setting(const datasets::FeatureOptions& value) {
  std::string text;
  for (const auto& line : datasets::describe(value)) {
    text.append(text.empty() ? "" : feature_separator).append(line);
  }
  return text;
}

void read_setting(const Archive& file, const std::string& path, int& value) {
  if (!std::in_range<int>(file.integer(path))) throw Error("{} is out of range", path);
  value = static_cast<int>(file.integer(path));
}

void read_setting(const Archive& file, const std::string& path, bool& value) {
  value = file.integer(path) != 0;
}

void read_setting(const Archive& file, const std::string& path, float& value) {
  value = static_cast<float>(file.real(path));
}

void read_setting(const Archive& file, const std::string& path, Positions& value) {
  const auto* name = std::ranges::find(position_names, file.text(path));
  if (name == position_names.end()) throw Error("unknown positions '{}'", file.text(path));
  value = static_cast<Positions>(name - position_names.begin());
}

void read_setting(const Archive& file, const std::string& path, datasets::FeatureOptions& value) {
  const std::string& text = file.text(path);
  std::vector<std::string> lines;
  for (std::size_t begin = 0; begin < text.size();) {
    const std::size_t end = std::min(text.find(feature_separator, begin), text.size());
    lines.push_back(text.substr(begin, end - begin));
    begin = end + feature_separator.size();
  }
  value = datasets::parse_features(lines);
}

void check_task(const Archive& checkpoint, std::string_view wanted) {
  const std::string& task = checkpoint.text("task");
  if (task == "custom") {
    throw Error(
        "{}: a custom model: its network is in the code of the script that saved it, so only that script can "
        "run it; 'heed inspect' shows what it holds",
        checkpoint.source());
  }
  if (task != "tagger" && task != "classifier") {
    throw Error("{}: this release does not know the task '{}'", checkpoint.source(), task);
  }
  if (!wanted.empty() && task != wanted) throw Error("{}: a {}, not a {}", checkpoint.source(), task, wanted);
}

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
  check_task(checkpoint, task);
  try {
    return parse_blueprint(checkpoint);
  } catch (const Error& error) {
    if (std::string_view(error.what()).starts_with(checkpoint.source() + ':')) throw;
    throw Error("{}: {}", checkpoint.source(), error.what());
  }
}

History read_history(const Archive& checkpoint) {
  History history;
  if (checkpoint.contains("history/step")) history.steps = checkpoint.integers("history/step");
  if (checkpoint.contains("history/loss")) history.loss = checkpoint.reals("history/loss");
  if (checkpoint.contains("history/dev_score")) history.dev = checkpoint.reals("history/dev_score");
  return history;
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
