#pragma once

#include <heed/core/kernels/matrix.hpp>

// Attention for one head of one sequence, on the calling thread. Scores exist for a block of queries at a
// time and are computed again in the backward pass, so memory is linear in the length.
namespace heed::kernels {

struct Head {
  Matrix q;                              // [length, d_k]
  Matrix k;                              // [length, d_k]
  Matrix v;                              // [length, d_v]
  const float* relative_bias = nullptr;  // [2·reach + 1]
  Index reach = 0;
};

struct HeadResults {
  Output context;            // [length, d_v]
  float* log_normalisers;    // [length]: log Σ e^score, if wanted for the backward pass
  float* weights = nullptr;  // [length, length], if wanted
};

/// Computes the rows [first_query, end_query) of the results.
void attend(const Head& head, Index first_query, Index end_query, const HeadResults& results);

/// All are overwritten.
struct HeadGradients {
  Output q;
  Output k;
  Output v;
  float* relative_bias = nullptr;  // if wanted
};

void attend_backward(const Head& head, const Matrix& context, const float* log_normalisers,
                     const Matrix& d_context, const HeadGradients& gradients);

}  // namespace heed::kernels
