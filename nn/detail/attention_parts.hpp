#pragma once

#include <array>
#include <heed/nn/attention.hpp>

namespace heed::nn::detail {

/// The queries, keys and values of `x`, whose sequences start at `first_place`.
std::array<Tensor, 3> queries_keys_values(const MultiHeadAttention& module, const Tensor& x,
                                          const Lengths& lengths, Index first_place = 0);

/// What the heads give the first token of each sequence, before the output matrix: `[sequences, width]`.
Tensor attend_from_first(const MultiHeadAttention& module, const Tensor& x, const Lengths& lengths);

}  // namespace heed::nn::detail
