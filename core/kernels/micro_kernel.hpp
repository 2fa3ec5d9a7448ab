#pragma once

#include <heed/core/kernels/matrix.hpp>
#include <string>

// The one place that names BLIS. Heed calls its GEMM micro-kernel and not its GEMM, which packs both operands
// on every call, cannot finish a tile while it is in cache, and in 0.9 sends our shapes down an unpacked path
// that is up to twice as slow and reads out of bounds.
namespace heed::kernels {

/// The tile of C that one call computes. Panels of A are `rows` wide, and those of B `columns`.
struct MicroTile {
  Index rows;
  Index columns;
};

const MicroTile& micro_tile();

/// c (+)= A·B for `rows` rows of A, in panels `a_stride` apart, and one panel of B with `columns` columns.
void multiply_panels(const float* a, Index a_stride, Index rows, const float* b, Index columns, Index depth,
                     const Output& c);

std::string blis_version();
std::string blis_kernels();

}  // namespace heed::kernels
