#pragma once

#include <heed/core/tensor.hpp>

namespace heed {

/// A copy of a matrix with each row rounded to int8 multiples of a scale of its own. A checkpoint stores a
/// byte for each value, and `linear` multiplies by it in integers unless a tape records that. `assign`,
/// `clone` and `load` keep the precision; any other write, or making an optimiser, turns it into float32.
/// Throws unless it has two axes and finite values.
Tensor quantize(const Tensor& matrix);

}  // namespace heed
