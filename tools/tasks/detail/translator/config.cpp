#include <cmath>
#include <filesystem>
#include <heed/tasks/detail/task_model.hpp>
#include <heed/tasks/detail/translator/config.hpp>
#include <unordered_set>

namespace heed::tasks::detail {
namespace {

void check_translator_shape(const EncoderShape& shape) {
  shape.check();
  check_range("layers", shape.layers, 1, 256);  // without one, nothing leads from the source to the target
  check_range("max_length", shape.max_length, 2, 65'536);
}

}  // namespace

// A larger corpus gets a larger model and larger batches, and needs fewer epochs and less dropout.
// The settings below three million tokens were tuned on Multi30k, and the others extrapolated.
TranslatorConfig TranslatorConfig::defaults(Index tokens, const TrainOptions& options,
                                            const TranslatorConfig* base) {
  TranslatorConfig config;
  EncoderShape& shape = config.shape;
  Hyperparameters& learning = config.learning;
  if (tokens < 300'000) {
    shape.layers = 2;
    learning.dropout = 0.2F;
    learning.learning_rate = 2.5e-3F;
  } else if (tokens < 3'000'000) {
    learning.dropout = 0.15F;
  } else {
    shape.width = tokens < 15'000'000 ? 192 : 256;
    shape.feed_forward = 4 * shape.width;
  }
  const double millions = static_cast<double>(tokens) / 1e6;
  learning.epochs = static_cast<int>(std::lround(std::clamp(12 * std::pow(millions, -0.35), 2.0, 60.0)));
  learning.batch_tokens = static_cast<int>(std::clamp(1'400 * std::sqrt(millions), 64.0, 4'096.0));
  if (base != nullptr) shape = base->shape;
  // Adam moves every weight by about the rate, so wider layers need a lower one.
  if (const int width = options.width.value_or(shape.width); width > 128) {
    learning.learning_rate *= 128 / static_cast<float>(width);
  }
  if (base != nullptr) learning.learning_rate /= 5;
  return config;
}

TranslatorConfig TranslatorConfig::read(const Archive& checkpoint) {
  return naming_source(checkpoint, [&] {
    const std::string& rules = of_task(checkpoint, translator_name).text("config/tokenizer");
    if (rules != subword_rules && rules != plain_subword_rules) {
      throw Error("this release does not know the tokeniser '{}'; a newer Heed may have written it", rules);
    }
    TranslatorConfig config;
    restore(config.fields(), checkpoint);
    check_translator_shape(config.shape);
    check_range("longest_source", config.longest_source, 1, config.shape.max_length - 1);
    check_range("length_ratio", config.length_ratio, 0, 65'536);
    return config;
  });
}

Fields TranslatorConfig::fields() {
  return joined(joined(shape.fields(), learning.fields()),
                {{"longest_source", &longest_source}, {"length_ratio", &length_ratio}});
}

void TranslatorConfig::apply(const TrainOptions& options) {
  shape.apply(options);
  check_translator_shape(shape);
  learning.apply(options);
}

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

void refuse_foreign_options(const TrainOptions& options) {
  const auto refuse = [](bool is_set, const char* what) {
    if (is_set) throw Error("a translator cannot be trained {}", what);
  };
  refuse(!options.backbone.empty() || !options.head.empty(), "with a backbone or a head of a script's");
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

}  // namespace heed::tasks::detail
