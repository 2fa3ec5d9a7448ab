#pragma once

#include <heed/nn/attention.hpp>

namespace heed::nn::detail {

/// The module's result for only the first token of each sequence: `[sequences, width]`, as is `residual`.
Tensor attend_from_first(const MultiHeadAttention& module, const Tensor& x, const Lengths& lengths,
                         const Tensor& residual);

}  // namespace heed::nn::detail
