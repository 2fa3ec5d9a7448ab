#pragma once

#include <heed/tasks/detail/backbones/encoder_shape.hpp>
#include <heed/tasks/detail/training/hyperparameters.hpp>
#include <span>
#include <string_view>

namespace heed::tasks::detail {

inline constexpr const char* translator_name = "translator";

/// The names of the pre-processing around SentencePiece: NFC, and one space for each run of white space. The
/// second also normalises the sources.
inline constexpr const char* plain_subword_rules = "subwords-1";
inline constexpr const char* subword_rules = "subwords-2";

inline bool normalises_sources(const Archive& checkpoint) {
  return checkpoint.text("config/tokenizer") == subword_rules;
}

/// Every setting of a translator. The encoder and the decoder have the same shape, and `max_length` counts
/// the subwords of either side with its end token.
struct TranslatorConfig {
  EncoderShape shape{.layers = 3, .positions = Positions::sinusoidal};
  Hyperparameters learning{.batch_tokens = 1'400,  // of both sides
                           .learning_rate = 3.5e-3F,
                           .warmup = 0.08F,
                           .beta2 = 0.98F,
                           .weight_decay = 0.1F,
                           .average_decay = 0.995F,
                           .smoothing = 0.1F};
  int longest_source = 1;  // in training, in subwords
  float length_ratio = 1;  // subwords of the targets for each of the sources

  /// For a corpus of so many subwords on both sides. `base` is the model to fine-tune, or null.
  static TranslatorConfig defaults(Index tokens, const TrainOptions& options, const TranslatorConfig* base);
  /// Throws, naming the file, unless it holds a translator's settings and a known tokeniser.
  static TranslatorConfig read(const Archive& checkpoint);

  Fields fields();
  /// Throws if a size is out of range, or differs from that of the model to fine-tune.
  void apply(const TrainOptions& options);
};

/// The size of vocabulary that suits these texts.
Index subwords_for(std::span<const std::string_view> texts);

/// Throws if an option is set that means nothing to a translator.
void refuse_foreign_options(const TrainOptions& options);

}  // namespace heed::tasks::detail
