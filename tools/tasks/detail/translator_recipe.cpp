#include <algorithm>
#include <cmath>
#include <filesystem>
#include <heed/tasks/detail/settings.hpp>
#include <heed/tasks/detail/shape.hpp>
#include <heed/tasks/detail/translator_recipe.hpp>
#include <unordered_set>

namespace heed::tasks::detail {
namespace {

/// Names what happens to text around SentencePiece: NFC, and one space for each run of white space.
constexpr const char* subword_rules = "subwords-1";

template <class AnyRecipe, class Visit>
void for_each_translator_setting(AnyRecipe& recipe, const Visit& visit) {
  visit("width", recipe.width);
  visit("heads", recipe.heads);
  visit("layers", recipe.layers);
  visit("feed_forward", recipe.feed_forward);
  visit("relative_reach", recipe.relative_reach);
  visit("positions", recipe.positions);
  visit("max_length", recipe.max_length);
  visit("longest_source", recipe.longest_source);
  visit("length_ratio", recipe.length_ratio);
  visit("epochs", recipe.epochs);
  visit("patience", recipe.patience);
  visit("batch_tokens", recipe.batch_tokens);
  visit("dropout", recipe.dropout);
  visit("smoothing", recipe.smoothing);
  visit("learning_rate", recipe.learning_rate);
  visit("warmup", recipe.warmup);
  visit("beta2", recipe.beta2);
  visit("weight_decay", recipe.weight_decay);
  visit("clip_norm", recipe.clip_norm);
  visit("average_decay", recipe.average_decay);
}

void check_translator_recipe(const TranslatorRecipe& recipe) {
  // Without a layer, nothing leads from the source to the target.
  check_shape(recipe, /*least_layers=*/1, /*least_length=*/2);
  check_range("longest_source", recipe.longest_source, 1, recipe.max_length - 1);
  check_range("length_ratio", recipe.length_ratio, 0, 65'536);
}

/// A larger corpus gets a larger model and larger batches, and needs fewer epochs and less dropout.
TranslatorRecipe scaled_translator_recipe(Index tokens) {
  TranslatorRecipe recipe;
  if (tokens < 300'000) {
    recipe.layers = 2;
    recipe.dropout = 0.2F;
    recipe.learning_rate = 2.5e-3F;
  } else if (tokens < 3'000'000) {
    recipe.dropout = 0.15F;
  } else {
    recipe.width = tokens < 15'000'000 ? 192 : 256;
    recipe.feed_forward = 4 * recipe.width;
  }
  const double millions = static_cast<double>(tokens) / 1e6;
  recipe.epochs = static_cast<int>(std::lround(std::clamp(12 * std::pow(millions, -0.35), 2.0, 60.0)));
  recipe.batch_tokens = static_cast<int>(std::clamp(1'400 * std::sqrt(millions), 64.0, 4'096.0));
  return recipe;
}

}  // namespace

Index subwords_for(std::span<const std::string_view> texts) {
  // Each character takes an entry, and Chinese has thousands. Those of three bytes are counted.
  std::unordered_set<std::string_view> characters;
  std::size_t bytes = 0;
  for (const std::string_view text : texts) {
    bytes += text.size();
    for (std::size_t i = 0; i < text.size(); ++i) {
      if (static_cast<unsigned char>(text[i]) >= 0xE0) characters.insert(text.substr(i, 3));
    }
  }
  const double wanted = std::clamp(2 * std::sqrt(static_cast<double>(bytes)), 200.0, 8'000.0);
  return 100 * std::lround((wanted + static_cast<double>(characters.size())) / 100);
}

TranslatorRecipe translator_recipe(Index tokens, const TrainOptions& options, const TranslatorRecipe* base,
                                   const Archive* stopped) {
  TranslatorRecipe recipe =
      stopped != nullptr ? read_translator_recipe(*stopped) : scaled_translator_recipe(tokens);
  recipe.longest_source = 1;  // until the corpus is measured
  TranslatorArchitecture& architecture = recipe;
  if (base != nullptr) architecture = *base;
  const TranslatorArchitecture before = architecture;
  apply_shape_options(options, recipe);
  if (base != nullptr && architecture != before) {
    throw Error(
        "{}: fine-tuning keeps the model's width ({}), heads ({}), layers ({}), maximum length ({}) and "
        "positions",
        options.from, before.width, before.heads, before.layers, before.max_length);
  }
  check_translator_recipe(recipe);

  if (stopped == nullptr) {
    // Adam moves every weight by about the rate, so wider layers need a lower one.
    if (recipe.width > 128) recipe.learning_rate *= 128 / static_cast<float>(recipe.width);
    if (base != nullptr) recipe.learning_rate /= 5;
  }
  recipe.learning_rate = options.learning_rate.value_or(recipe.learning_rate);
  recipe.epochs = options.epochs.value_or(recipe.epochs);
  recipe.patience = options.patience.value_or(recipe.patience);
  recipe.batch_tokens = options.batch_tokens.value_or(recipe.batch_tokens);
  recipe.dropout = options.dropout.value_or(recipe.dropout);
  return recipe;
}

void refuse_foreign_options(const TrainOptions& options) {
  const auto refuse = [](bool is_set, const char* what) {
    if (is_set) throw Error("a translator cannot be trained {}", what);
  };
  refuse(options.class_weights, "with class weights");
  refuse(!options.vectors.empty(), "from word vectors");
  refuse(options.frozen_layers.has_value(), "with frozen layers");
  refuse(!options.attention.value_or(true), "without attention, by which it reads the source");
  refuse(options.input != Input::raw, "on tokens of your own: it learns subwords");
  refuse(options.subwords && !options.from.empty(), "with new subwords when it is fine-tuned");
  std::error_code missing;
  refuse(std::filesystem::is_directory(options.from, missing),
         "from a BERT's folder, only from another translator's MODEL.h5");
}

Archive describe(const TranslatorRecipe& recipe, const datasets::Subwords& subwords) {
  Settings settings{{"tokenizer", subword_rules}};
  for_each_translator_setting(
      recipe, [&](const char* name, const auto& value) { settings[name] = to_setting(value); });
  return describe_model(subwords.lists(), settings, "translator");
}

TranslatorRecipe read_translator_recipe(const Archive& checkpoint) {
  check_task(checkpoint, "translator");
  return naming_source(checkpoint, [&] {
    if (const std::string& rules = checkpoint.text("config/tokenizer"); rules != subword_rules) {
      throw Error("this release does not know the tokeniser '{}'; a newer Heed may have written it", rules);
    }
    TranslatorRecipe recipe;
    for_each_translator_setting(recipe,
                                [&](const char* name, auto& value) { read_if_set(checkpoint, name, value); });
    check_translator_recipe(recipe);
    return recipe;
  });
}

}  // namespace heed::tasks::detail
