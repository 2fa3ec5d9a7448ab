#pragma once

#include <heed/core/ids.hpp>
#include <heed/core/kernels/int8_matrix.hpp>
#include <heed/core/kernels/matrix.hpp>
#include <span>

// Kernels that read a whole row before they write it.
namespace heed::kernels {

float sum(const float* x, Index count);
/// y = softmax(x), for a row that is not empty. Returns log Σ e^x.
float softmax(const float* x, float* y, Index count);
/// y = the sum of `rows` rows that lie `stride` apart.
void sum_rows(const float* x, Index rows, Index stride, float* y, Index width);

/// y = the sum of the rows `ids` of a table, in their order.
void sum_table_rows(const float* table, std::span<const Id> ids, float* y, Index width);
void sum_table_rows(const Int8Matrix& table, std::span<const Id> ids, float* y);

/// For each column, the first row with its maximum or a NaN. There must be a row.
void rows_of_maxima(const Matrix& x, Id* rows);

/// What a row's normalisation leaves for the backward pass.
struct RowMoments {
  float mean;
  float inverse_deviation;
};

/// Without a bias this is RMS norm, which does not subtract the mean.
void layer_norm(const Matrix& x, const float* weight, const float* bias, float epsilon, float* y,
                RowMoments* moments);

struct LayerNormGradients {
  float* x;  // may be null
  bool accumulate_x;
  float* weight;  // always added to
  float* bias;    // added to; null if there is no bias
};

void layer_norm_backward(const float* x, RowMoments moments, const float* weight, const float* dy,
                         const LayerNormGradients& gradients, Index width);

}  // namespace heed::kernels
