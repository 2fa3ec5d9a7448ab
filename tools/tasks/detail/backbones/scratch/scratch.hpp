#pragma once

#include <heed/tasks/detail/backbones/backbone.hpp>
#include <heed/tasks/detail/backbones/encoder_shape.hpp>

// The backbone that is trained from scratch: a small encoder (Vaswani et al., 2017) over words, each the sum
// of its own row and the rows of its hashed parts (Bojanowski et al., 2017).
namespace heed::tasks::detail {

/// The settings that fix the shapes and the meaning of the weights. Fine-tuning keeps them.
struct ScratchArchitecture : EncoderShape {
  std::string module;  // a script's own, in place of the neighbours, the LSTMs and the encoder
  bool neighbours = false;
  int recurrent_layers = 0;  // bidirectional LSTMs below the attention, which learn word order from less data
  float sinusoid_scale = 0.1F;
  datasets::FeatureOptions features{};
  datasets::FeatureOptions segment_features{};  // of the characters to segment, hashed into the same table
};

/// All settings of this backbone. A checkpoint that lacks one gets the value written here.
struct ScratchConfig : ScratchArchitecture {
  int learned_words = 0;  // the first so many have a row; the others are known by their word vectors alone
  int vector_width = 0;   // 0 without word vectors

  bool pairs = false;  // each token also gets a row for its segment

  int hints = 0;

  int min_count = 2;  // a rarer word has no row of its own, only its features
  int max_words = 12'000;
  float embedding_deviation = 0.02F;
  int extra_vectors = 50'000;  // word vectors kept from the top of their file, beside those of training words
  float vector_scale = 0.2F;   // the root mean square that each word vector is given
  float input_dropout = 0.25F;
  float table_rate_factor = 1;
  float fine_tuning_rate_factor = 0.5F;

  /// Throws if a size is out of range.
  static ScratchConfig read(const Archive& checkpoint);
  Fields fields();
  void apply(const TrainOptions& options);
  void check() const;
};

std::unique_ptr<const Backbone> make_scratch_backbone(const Archive& description, Parameters& parameters,
                                                      Level level);

}  // namespace heed::tasks::detail
