#pragma once

#include <heed/nn/block.hpp>
#include <vector>

namespace heed::nn {

/// A stack of blocks: `[tokens, width] → [tokens, width]`. With `causal` it is a decoder-only model, as GPT
/// is.
struct Encoder {
  std::vector<Block> layers;
  LayerNorm final_norm;  // none with Norm::after

  /// Throws unless the heads divide the width and `layers` is 0 or more.
  Encoder(const Scope& scope, const EncoderOptions& options, bool reads_memory = false);

  Tensor operator()(const Tensor& x, const Lengths& lengths, const detail::BlockPass& pass = {}) const;

  /// The same for tokens that follow those in `cache`, which gains them. Throws unless the attention is
  /// causal.
  Tensor step(const Tensor& x, const Lengths& lengths, EncoderCache& cache) const;

  /// The attention weights of each layer.
  std::vector<AttentionWeights> weights(const Tensor& x, const Lengths& lengths,
                                        detail::BlockPass pass = {}) const;
};

}  // namespace heed::nn
