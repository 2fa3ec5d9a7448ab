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
};

/// Several heads side by side, joined by the output matrix: `[tokens, width] → [tokens, width]`
struct MultiHeadAttention {
  Linear qkv;  // [3·width, width]: the queries of all heads, then the keys, then the values
  Linear output;
  AttentionOptions attention;  // for a mask of your own, call a copy of the module whose `bias` you have set
  float dropout;
  bool rotary;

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

}  // namespace heed::nn
