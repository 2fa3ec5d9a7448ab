#pragma once

#include <heed/nn/cache.hpp>
#include <heed/nn/layers.hpp>
#include <vector>

namespace heed::nn {

/// For each sequence of a batch, `[heads, queries, keys]`.
using AttentionWeights = std::vector<Tensor>;

/// One head: `softmax(QKᵀ / √head_width) V`, `[tokens, width] → [tokens, head_width]`
struct AttentionHead {
  Linear query;
  Linear key;
  Linear value;

  AttentionHead(const Scope& scope, Index width, Index head_width);

  Tensor operator()(const Tensor& x, const Lengths& lengths) const;
  AttentionWeights weights(const Tensor& x, const Lengths& lengths) const;
};

struct MultiHeadAttentionOptions {
  Index width = 128;
  int heads = 4;      // must divide the width
  float dropout = 0;  // on the result
  /// If positive, each head learns a bias for every distance up to this one. Heads start out looking at
  /// neighbours.
  int relative_reach = 0;
  bool causal = false;  // this and the next two: see AttentionOptions
  Index window = 0;
  Weighting weighting = Weighting::softmax;
  /// Turns queries and keys by their places (see `rotate_positions`), so that the input needs no positions.
  bool rotary = false;
  int key_heads = 0;  // see AttentionOptions
  float rotary_base = 10'000;
  bool bias = true;  // in its linear layers
};

/// Several heads side by side, joined by the output matrix: `[tokens, width] → [tokens, width]`
struct MultiHeadAttention {
  Linear qkv;  // [3·width, width]: the queries of all heads, then the keys, then the values
  Linear output;
  AttentionOptions attention;  // for a mask of your own, call a copy of the module whose `bias` you have set
  float dropout = 0;
  float rotary_base = 0;  // 0 without rotary positions

  /// No attention at all.
  MultiHeadAttention() = default;
  /// Throws unless the heads divide the width.
  MultiHeadAttention(const Scope& scope, const MultiHeadAttentionOptions& options);

  /// `residual`, if given, is added to the result in the same pass.
  Tensor operator()(const Tensor& x, const Lengths& lengths, const Tensor& residual = {}) const;
  /// The same for tokens that follow those in `cache`, which gains them. Throws unless the attention is
  /// causal.
  Tensor step(const Tensor& x, const Lengths& lengths, KeyValueCache& cache,
              const Tensor& residual = {}) const;
  AttentionWeights weights(const Tensor& x, const Lengths& lengths) const;
};

/// Each sequence attends to its own sequence of the memory: `[tokens, width] → [tokens, width]`
struct CrossAttention {
  Linear query;
  Linear key;
  Linear value;
  Linear output;
  AttentionOptions attention;
  float dropout;

  /// Takes the options that do not speak of positions. Throws unless the heads divide the width.
  CrossAttention(const Scope& scope, const MultiHeadAttentionOptions& options);

  /// Prepares a memory `[tokens, width]`, once for any number of calls.
  KeysAndValues read(const Tensor& memory, const Lengths& lengths) const;
  /// `residual`, if given, is added to the result in the same pass.
  Tensor operator()(const Tensor& x, const Lengths& lengths, const KeysAndValues& memory,
                    const Tensor& residual = {}) const;
  AttentionWeights weights(const Tensor& x, const Lengths& lengths, const KeysAndValues& memory) const;
};

}  // namespace heed::nn
