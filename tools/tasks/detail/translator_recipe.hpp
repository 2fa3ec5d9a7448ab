#pragma once

#include <heed/autograd/checkpoint.hpp>
#include <heed/datasets/subwords.hpp>
#include <heed/tasks/options.hpp>
#include <span>
#include <string_view>

namespace heed::tasks::detail {

/// What gives a translator's weights their shapes and meaning. Fine-tuning keeps it.
struct TranslatorArchitecture {
  int width = 128;
  int heads = 4;
  int layers = 3;  // of the encoder, and of the decoder
  int feed_forward = 256;
  int relative_reach = 8;
  Positions positions = Positions::sinusoidal;
  int max_length = 256;  // subwords of either side, with its end mark

  bool operator==(const TranslatorArchitecture&) const = default;
};

/// Every setting of a translator. Each is stored under /config by its name here. A checkpoint that lacks one
/// gets the value written here, so a new part of the network must be off by default.
struct TranslatorRecipe : TranslatorArchitecture {
  int longest_source = 1;  // in training, in subwords
  float length_ratio = 1;  // subwords of the targets for each of the sources

  int epochs = 1;
  int patience = 0;
  int batch_tokens = 1'400;  // of both sides
  float dropout = 0.1F;
  float smoothing = 0.1F;
  float learning_rate = 3.5e-3F;
  float warmup = 0.08F;
  float beta2 = 0.98F;
  float weight_decay = 0.1F;
  float clip_norm = 1;
  float average_decay = 0.995F;
};

/// The size of vocabulary that suits these texts.
Index subwords_for(std::span<const std::string_view> texts);

/// The recipe for a corpus of so many subwords on both sides, with the options applied. `base` is that of the
/// model to fine-tune, and `stopped` the run to resume; either may be null. Throws if a size is out of range,
/// or differs from the base's.
TranslatorRecipe translator_recipe(Index tokens, const TrainOptions& options, const TranslatorRecipe* base,
                                   const Archive* stopped);

/// Throws if an option is set that means nothing to a translator.
void refuse_foreign_options(const TrainOptions& options);

/// All of a checkpoint but its weights.
Archive describe(const TranslatorRecipe& recipe, const datasets::Subwords& subwords);
/// Throws, naming the file, unless it holds a translator's settings and a tokeniser that this release knows.
TranslatorRecipe read_translator_recipe(const Archive& checkpoint);

}  // namespace heed::tasks::detail
