#pragma once

#include <heed/nn/encoder.hpp>

namespace heed::nn {

/// A stack of causal blocks that also attend to a memory, which is usually an encoder's output.
struct Decoder {
  Encoder blocks;

  /// Self-attention is always causal, and the options about positions apply to it alone.
  Decoder(const Scope& scope, const EncoderOptions& options);

  /// Whole sequences, as in training: `[tokens, width] → [tokens, width]`.
  Tensor operator()(const Tensor& x, const Lengths& lengths, const Tensor& memory,
                    const Lengths& memory_lengths) const;

  /// The cross-attention weights of each layer.
  std::vector<AttentionWeights> weights(const Tensor& x, const Lengths& lengths, const Tensor& memory,
                                        const Lengths& memory_lengths) const;

  /// A cache with an empty sequence for each sequence of the memory.
  DecoderCache start(const Tensor& memory, const Lengths& memory_lengths) const;

  /// Adds a token to every sequence of the cache, and gives what the whole pass would give for it:
  /// `[sequences, width] → [sequences, width]`. Throws if `x` or the decoder does not fit the cache.
  Tensor step(const Tensor& x, DecoderCache& cache) const;
};

}  // namespace heed::nn
