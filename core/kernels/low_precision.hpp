#pragma once

#include <heed/core/kernels/int8_matrix.hpp>
#include <heed/core/kernels/matrix.hpp>
#include <heed/core/precision.hpp>
#include <span>

// Low-precision products. bf16, int16 and int8 share one layout: a 32-bit word holds two or four neighbours
// along the depth, and one instruction adds the products of two words to a 32-bit sum. Words are kept as
// floats, so that `Matrix` and `pack` serve them too.
namespace heed::kernels {

constexpr Index values_per_word(Precision precision) {
  return precision == Precision::int8 ? 4 : precision == Precision::float32 ? 1 : 2;
}

/// A row of integers ends with its scale. In int8 one more word follows: an input's zero point, or the sum of
/// a weight's integers.
constexpr Index trailing_words(Precision precision) {
  return precision == Precision::int8 ? 2 : precision == Precision::int16 ? 1 : 0;
}

/// The words of a row of `depth` values. int8 is padded to a multiple of 16 values.
constexpr Index words_in_row(Precision precision, Index depth) {
  const Index padded =
      precision == Precision::int8 ? round_up(depth, Int8Matrix::columns_per_widening) : depth;
  return ceil_divide(padded, values_per_word(precision)) + trailing_words(precision);
}

/// The most words of values in a row. Deeper matrices are multiplied in slabs.
inline constexpr Index max_words = 256;
/// The distance between rows of words. A constant saves the kernel a register, and an odd number of cache
/// lines spreads the rows over the cache.
inline constexpr Index word_row_stride = max_words + 16;

/// The scratch memory, in floats, that `to_words` needs for so many rows.
constexpr Index word_scratch_size(Index rows) {
  return (rows + 16) * word_row_stride;
}

/// `[rows, depth] → [rows, words]`, in `scratch`. Whichever of rows and columns are contiguous stay so; for
/// int8 that must be the rows. No row depends on another.
///
/// - bf16 rounds to the nearest, and ties to even.
/// - int16 scales each row to a Euclidean length just under 2¹⁵. Then no value can overflow, and by Cauchy
/// and Schwarz no sum of products.
/// - int8 gives each row the numbers 0 to 255 for its own range.
Matrix to_words(Precision precision, const Matrix& source, float* scratch);

struct LowPrecisionKernel {
  const char* name;
  Precision precision;
  bool is_fast;   // it beats float32 on this CPU
  Index rows;     // of the tile that it keeps in registers
  Index columns;  // of that tile, and so of a panel
  /// c (+)= a·panel, for the first `columns` of one panel. The rows of `a` lie `word_row_stride` apart, or
  /// else it is one packed tile.
  void (*multiply)(const Matrix& a, const float* panel, Index columns, const Output& c);
};

/// The kernels that this CPU can run, the fastest of each precision first. Integer kernels agree bit for bit.
std::span<const LowPrecisionKernel> low_precision_kernels();

}  // namespace heed::kernels
