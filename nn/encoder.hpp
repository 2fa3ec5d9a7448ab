#pragma once

#include <heed/nn/attention.hpp>
#include <optional>
#include <vector>

namespace heed::nn {

/// Where a layer normalises: before each branch (with a final norm after the last layer), or after each
/// residual sum.
enum class Norm { before, after };

struct EncoderOptions {
  Index width = 128;
  int heads = 4;
  int layers = 2;
  Index feed_forward = 0;  // 0 means 4·width
  float dropout = 0.1F;    // on the two residual branches
  Norm norm = Norm::before;
  Activation activation = Activation::gelu;
  int relative_reach = 0;  // see MultiHeadAttentionOptions
  float norm_epsilon = 1e-5F;
  bool causal = false;  // this and the next three: see MultiHeadAttentionOptions
  Index window = 0;
  Weighting weighting = Weighting::softmax;
  bool rotary = false;
  int key_heads = 0;   // see AttentionOptions
  bool gated = false;  // see FeedForwardOptions
};

/// Attention, then a feed-forward network, each on a residual branch: `[tokens, width] → [tokens, width]`
struct EncoderLayer {
  LayerNorm attention_norm;
  MultiHeadAttention attention;
  LayerNorm feed_forward_norm;
  FeedForward feed_forward;
  Norm norm;

  EncoderLayer(const Scope& scope, const EncoderOptions& options);

  Tensor operator()(const Tensor& x, const Lengths& lengths) const;
  AttentionWeights weights(const Tensor& x, const Lengths& lengths) const;
};

/// A stack of layers: `[tokens, width] → [tokens, width]`. With `causal` it is a decoder-only model, as GPT
/// is.
struct Encoder {
  std::vector<EncoderLayer> layers;
  /// Absent with Norm::after.
  std::optional<LayerNorm> final_norm;

  /// Throws unless the heads divide the width and `layers` is 0 or more.
  Encoder(const Scope& scope, const EncoderOptions& options);

  Tensor operator()(const Tensor& x, const Lengths& lengths) const;
  /// The same for tokens that follow those in `cache`, which gains them. Throws unless the attention is
  /// causal.
  Tensor step(const Tensor& x, const Lengths& lengths, EncoderCache& cache) const;
  /// The first row of each sequence of that result, for less work: `[sequences, width]`. Throws if a sequence
  /// is empty.
  Tensor first_rows(const Tensor& x, const Lengths& lengths) const;

  /// The attention weights of each layer.
  std::vector<AttentionWeights> weights(const Tensor& x, const Lengths& lengths) const;
};

}  // namespace heed::nn
