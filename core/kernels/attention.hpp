#pragma once

#include <heed/core/kernels/matrix.hpp>

// Attention for one head of one sequence, on the calling thread. Scores exist for a block of queries at a
// time and are computed again in the backward pass, so memory is linear in the length.
namespace heed::kernels {

/// Further than any two tokens lie apart.
inline constexpr Index any_distance = Index{1} << 40;

/// Every query must have a key within its reach. If the bias hides them all, its result is zeros.
struct Head {
  Matrix q;                              // [queries, d_k]
  Matrix k;                              // [keys, d_k]
  Matrix v;                              // [keys, d_v]
  Index offset = 0;                      // query i has the position of key offset + i
  Index before = any_distance;           // how far back a query sees
  Index after = any_distance;            // and ahead; limited whenever `before` is
  bool relu = false;                     // weights are max(score, 0) / keys seen, not the softmax
  const float* relative_bias = nullptr;  // [2·reach + 1]
  Index reach = 0;
  Matrix bias{};  // [queries, keys], added to the scores if there is one
};

struct HeadResults {
  Output context;          // [queries, d_v]
  float* log_normalisers;  // [queries]: log Σ e^score, if wanted for the backward pass
  Output weights{};        // [queries, keys], if wanted; those of masked keys may be left unwritten
};

/// Computes the rows [first_query, end_query) of the results.
void attend(const Head& head, Index first_query, Index end_query, const HeadResults& results);

/// All are overwritten, but `k` and `v` may accumulate.
struct HeadGradients {
  Output q;
  Output k;
  Output v;
  float* relative_bias = nullptr;  // if wanted
  Output bias{};                   // likewise; those of masked keys may be left unwritten
};

void attend_backward(const Head& head, const Matrix& context, const float* log_normalisers,
                     const Matrix& d_context, const HeadGradients& gradients);

}  // namespace heed::kernels
