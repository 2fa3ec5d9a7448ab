#pragma once

#include <heed/nn/encoder.hpp>
#include <optional>
#include <vector>

// A decoder writes a sequence while it looks at another, the memory, which is usually an encoder's output.
namespace heed::nn {

/// What queries can attend to: both tensors are `[tokens, width]`.
struct KeysAndValues {
  Tensor keys;
  Tensor values;
  Lengths lengths;
};

struct CrossAttentionOptions {
  Index width = 128;
  int heads = 4;      // must divide the width
  float dropout = 0;  // on the result
  Weighting weighting = Weighting::softmax;
};

/// Each sequence attends to its own sequence of the memory: `[tokens, width] → [tokens, width]`
struct CrossAttention {
  Linear query;
  Linear key;
  Linear value;
  Linear output;
  AttentionOptions attention;
  float dropout;

  /// Throws unless the heads divide the width.
  CrossAttention(const Scope& scope, const CrossAttentionOptions& options);

  /// Prepares a memory `[tokens, width]`, once for any number of calls.
  KeysAndValues read(const Tensor& memory, const Lengths& lengths) const;
  /// `residual`, if given, is added to the result in the same pass.
  Tensor operator()(const Tensor& x, const Lengths& lengths, const KeysAndValues& memory,
                    const Tensor& residual = {}) const;
  AttentionWeights weights(const Tensor& x, const Lengths& lengths, const KeysAndValues& memory) const;
};

/// The fields mean what they do in EncoderOptions. Self-attention is always causal; `relative_reach`,
/// `window` and `rotary` apply to it alone.
struct DecoderOptions {
  Index width = 128;
  int heads = 4;
  int layers = 2;
  Index feed_forward = 0;
  float dropout = 0.1F;
  Norm norm = Norm::before;
  Activation activation = Activation::gelu;
  int relative_reach = 0;
  float norm_epsilon = 1e-5F;
  Index window = 0;
  Weighting weighting = Weighting::softmax;
  bool rotary = false;
};

/// Causal attention, cross-attention and a feed-forward network, each on a residual branch:
/// `[tokens, width] → [tokens, width]`
struct DecoderLayer {
  LayerNorm attention_norm;
  MultiHeadAttention attention;
  LayerNorm cross_attention_norm;
  CrossAttention cross_attention;
  LayerNorm feed_forward_norm;
  FeedForward feed_forward;
  Norm norm;

  DecoderLayer(const Scope& scope, const DecoderOptions& options);

  /// `memory` comes from `cross_attention.read`.
  Tensor operator()(const Tensor& x, const Lengths& lengths, const KeysAndValues& memory) const;
};

/// The keys and values of all that a decoder has seen, so that a further token costs one row of work.
/// `Decoder::start` makes one.
class DecoderCache {
 public:
  Index sequences() const { return queries_.total(); }
  /// The tokens that each sequence has so far, which is the place of its next.
  Index length() const { return length_; }
  /// Goes on with these sequences, in this order and with repeats. Throws if one is out of range.
  void select(const Ids& sequences);

 private:
  friend struct Decoder;
  struct Layer {
    KeyValueCache own;
    KeysAndValues memory;
  };

  void select_memories(const Ids& sequences);

  std::vector<Layer> layers_;
  Lengths memory_lengths_;
  Lengths queries_;  // for each sequence of the memory, how many neighbouring sequences share it
  Index length_ = 0;
};

/// A stack of layers, in which no token sees a later one.
struct Decoder {
  std::vector<DecoderLayer> layers;
  std::optional<LayerNorm> final_norm;

  /// Throws as Encoder does.
  Decoder(const Scope& scope, const DecoderOptions& options);

  /// Whole sequences, as in training: `[tokens, width] → [tokens, width]`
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
