#pragma once

#include <heed/core/tensor.hpp>

namespace heed::detail {

/// The outputs [begin, end) of `linear`, without the work of the others. The bias must be present.
Tensor linear_part(const Tensor& x, const Tensor& weight, const Tensor& bias, Index begin, Index end);

}  // namespace heed::detail
