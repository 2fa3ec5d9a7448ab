#pragma once

#include <cstdint>
#include <heed/core/tensor.hpp>
#include <vector>

namespace heed::kernels {

/// Weights `[out, in]` as integers, times a scale for each row.
///
/// Without VNNI, x86 multiplies bytes into 16-bit sums, and widening those costs as much as multiplying. So
/// the kernel widens once in 16 columns, when each sum covers 8 weights: every other pair. Such a group's
/// positive weights add up to at most 128, as do its negative ones, so inputs up to 255 cannot overflow.
struct Int8Matrix {
  static constexpr Index columns_per_widening = 16;
  static constexpr int largest_group_sum = 128;

  Index rows = 0;
  Index columns = 0;
  std::vector<std::int8_t> numbers;
  std::vector<float> scales;

  /// With the finest scales that keep to the limit. The values must be finite.
  static Int8Matrix of(const Tensor& matrix);
  bool cannot_overflow() const;
  /// Writes a row as float32.
  void expand_row(Index row, float* values) const;
};

/// A tensor of the precision int8. Its float32 values take memory only if someone asks for them.
Tensor tensor_of(Int8Matrix matrix);
/// The reverse, or null for a tensor of another precision.
const Int8Matrix* int8_matrix_of(const Tensor& tensor);

}  // namespace heed::kernels
