#pragma once

#include <heed/core/tensor.hpp>

namespace heed {

/// A copy of a matrix with each row rounded to int8 multiples of a scale of its own. Its precision is int8: a
/// checkpoint stores a byte for each value, and `linear` multiplies by it in integers unless a tape records
/// that. `assign`, `clone` and `load` pass this on; any other change ends it, as does making an optimiser.
/// Throws unless it has two axes and finite values.
Tensor quantize(const Tensor& matrix);

}  // namespace heed
