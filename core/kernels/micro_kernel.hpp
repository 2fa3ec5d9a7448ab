#pragma once

#include <heed/core/kernels/matrix.hpp>
#include <string>

// The one place that names BLIS. Heed calls its micro-kernels and not its GEMM, which packs both operands or
// neither on every call, cannot finish a tile while it is in cache, and in 0.9 reads out of bounds at the
// edges of unpacked matrices.
namespace heed::kernels {

/// The tile of C that one call computes. Panels of A are `rows` wide, and those of B `columns`.
struct MicroTile {
  Index rows;
  Index columns;
  bool in_place;  // whether there is a kernel for multiply_in_place
};

const MicroTile& micro_tile();

/// c (+)= A·B for `rows` rows of A, in panels `a_stride` apart, and one panel of B with `columns` columns.
void multiply_panels(const float* a, Index a_stride, Index rows, const float* b, Index columns, Index depth,
                     const Output& c);

/// The same, bit for bit, with contiguous rows of `a` read where they lie. The panel of B must be whole:
/// the kernels for narrower ones are those that read out of bounds.
void multiply_in_place(const Matrix& a, const float* b, const Output& c);

std::string blis_version();
std::string blis_kernels();

}  // namespace heed::kernels
