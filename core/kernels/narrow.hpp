#pragma once

#include <heed/core/kernels/int8_matrix.hpp>
#include <heed/core/kernels/matrix.hpp>
#include <heed/core/precision.hpp>
#include <vector>

// Products in fewer bits. bf16 and int8 share one layout: a 32-bit word holds two or four neighbours along
// the depth, and one instruction adds the products of two words to a 32-bit sum. Words are kept as floats, so
// that `Matrix` and `pack` serve them too.
namespace heed::kernels {

constexpr Index values_per_word(Precision precision) {
  return precision == Precision::int8 ? 4 : precision == Precision::bf16 ? 2 : 1;
}

/// The words of a row of `depth` values. int8 is padded to a whole widening, and two more words follow: the
/// row's scale, and then the number that stands for 0 in an input, or the sum of a weight's numbers.
constexpr Index words_in_row(Precision precision, Index depth) {
  if (precision == Precision::int8) return (round_up(depth, Int8Matrix::columns_per_widening) / 4) + 2;
  return ceil_divide(depth, values_per_word(precision));
}

/// The scratch memory, in floats, that the next two functions need for a result with so many rows.
constexpr Index narrow_scratch_size(Index rows, Index words) {
  return (rows + 16) * (words + 16);
}

// Each turns `[rows, depth]` into `[rows, words]`, in `scratch`.

/// Rounds to the nearest, and ties to even.
Matrix to_bf16(const Matrix& source, float* scratch);
/// Each row gets the numbers 0 to 255 for its own range, so it does not depend on the others. The rows must
/// be contiguous.
Matrix inputs_to_int8(const Matrix& source, float* scratch);

struct NarrowKernel {
  const char* name;
  Precision precision;
  Index rows;     // of the tile that it keeps in registers
  Index columns;  // of that tile, and so of a panel
  /// c (+)= a·panel, for the words of any number of rows, and the first `columns` of one panel.
  void (*multiply)(const Matrix& a, const float* panel, Index columns, const Output& c);
};

/// Those that this CPU can run, the fastest first. All give the same bits for int8.
std::vector<NarrowKernel> narrow_kernels(Precision precision);

}  // namespace heed::kernels
