#pragma once

#include <array>
#include <heed/nn/attention.hpp>

namespace heed::nn::detail {

/// The queries, keys and values of `x`, whose sequences start at `first_position`.
std::array<Tensor, 3> queries_keys_values(const MultiHeadAttention& module, const Tensor& x,
                                          const Lengths& lengths, Index first_position = 0);

/// The module's result for only the first token of each sequence: `[sequences, width]`, as is `residual`.
Tensor attend_from_first(const MultiHeadAttention& module, const Tensor& x, const Lengths& lengths,
                         const Tensor& residual);

}  // namespace heed::nn::detail
