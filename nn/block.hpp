#pragma once

#include <functional>
#include <heed/nn/attention.hpp>
#include <optional>

namespace heed::nn {

/// Where a block normalises: before each branch (with a final norm after the last block), or after each
/// residual sum.
enum class Norm { before, after };

/// The options of a block, and of a stack of them: an Encoder or a Decoder.
struct EncoderOptions {
  Index width = 128;
  int heads = 4;
  int layers = 2;
  Index feed_forward = 0;  // 0 means 4·width
  float dropout = 0.1F;    // on the residual branches
  Norm norm = Norm::before;
  Activation activation = Activation::gelu;
  int relative_reach = 0;  // see MultiHeadAttentionOptions
  float norm_epsilon = 1e-5F;
  bool causal = false;  // this and the next four: see MultiHeadAttentionOptions
  Index window = 0;
  Weighting weighting = Weighting::softmax;
  bool rotary = false;
  int key_heads = 0;
  bool gated = false;  // see FeedForwardOptions
  float rotary_base = 10'000;
  bool rms_norm = false;  // RmsNorm in place of LayerNorm
  bool bias = true;       // in the linear layers and the norms
  bool attention = true;  // false leaves only the feed-forward network, to measure what attention earns
  bool gradient_checkpointing = false;  // trades a second forward pass for memory: see `recompute`
  bool attention_norm = true;  // false leaves it out, for a first layer whose input is normalised already
  /// Changes a copy of these options for one layer of a stack, as for windows in every other layer.
  std::function<void(int layer, EncoderOptions&)> per_layer{};
};

namespace detail {

/// What a pass through a block may have beside its input.
struct BlockPass {
  KeyValueCache* cache = nullptr;         // the tokens follow those in it
  const KeysAndValues* memory = nullptr;  // for cross-attention
  const Lengths* queries = nullptr;       // the tokens that read each sequence of it, if not the input's
  Tensor relative_bias{};                 // replaces the attention's own
  bool first_rows = false;                // computes only the first row of each sequence
  AttentionWeights* weights = nullptr;    // gets those of the block's last attention
};

}  // namespace detail

/// The transformer block (Vaswani et al., 2017): self-attention, cross-attention if it reads a memory, and a
/// feed-forward network, each on a residual branch. `[tokens, width] → [tokens, width]`
struct Block {
  LayerNorm attention_norm;
  MultiHeadAttention attention;
  LayerNorm cross_attention_norm;
  std::optional<CrossAttention> cross_attention;
  LayerNorm feed_forward_norm;
  FeedForward feed_forward;
  bool gradient_checkpointing;

  Block(const Scope& scope, const EncoderOptions& options, bool reads_memory = false);

  Tensor operator()(const Tensor& x, const Lengths& lengths, const detail::BlockPass& pass = {}) const;
  AttentionWeights weights(const Tensor& x, const Lengths& lengths) const;

 private:
  Norm norm_;
};

using EncoderLayer = Block;

namespace detail {
/// The norm that these options ask for.
LayerNorm make_norm(const Scope& scope, const EncoderOptions& options);
}  // namespace detail

}  // namespace heed::nn
