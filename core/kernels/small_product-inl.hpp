// Products too small to repay packing both sides: A is read where it lies, a value at a time.
#if defined(HEED_SMALL_PRODUCT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HEED_SMALL_PRODUCT_INL
#undef HEED_SMALL_PRODUCT_INL
#else
#define HEED_SMALL_PRODUCT_INL
#endif

#include <heed/core/kernels/pack.hpp>
#include <heed/core/kernels/vector-inl.hpp>

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

/// Six rows of two vectors, two vectors of B and one of A fill the 16 registers of AVX2.
inline constexpr Index panel_width = 2 * lanes;
inline constexpr int tile_rows = 6;

/// A right operand, packed.
struct Panels {
  const float* data;
  Index depth;
  Index columns;
  Index stride;  // from one panel to the next

  static Index size(Index depth, Index columns) {
    return ceil_divide(columns, panel_width) * panel_stride(depth, panel_width);
  }
  static Panels of(const Matrix& source, float* memory) {
    kernels::pack(source, panel_width, memory);
    return {memory, source.rows, source.columns, panel_stride(source.rows, panel_width)};
  }

  Panels some_rows(Index first, Index count) const {
    return {data + (first * panel_width), count, columns, stride};
  }
  /// `first` is a multiple of `panel_width`.
  Panels some_columns(Index first, Index count) const {
    return {data + (first / panel_width * stride), depth, count, stride};
  }
};

template <int rows, int vectors>
HWY_INLINE void multiply_tile(const Matrix& a, const float* panel, const Output& c) {
  Vector sums[rows * vectors];
  const auto address = [&](int i) { return c.row(i / vectors) + (i % vectors * lanes); };
#pragma GCC unroll 12
  for (int i = 0; i < rows * vectors; ++i) sums[i] = c.accumulate ? hn::LoadU(floats, address(i)) : splat(0);
  const float* column = a.data;
  for (Index k = 0; k < a.columns; ++k, column += a.column_stride, panel += panel_width) {
#pragma GCC unroll 12
    for (int i = 0; i < rows * vectors; ++i)
      sums[i] = hn::MulAdd(splat(column[i / vectors * a.row_stride]),
                           hn::Load(floats, panel + (i % vectors * lanes)), sums[i]);
  }
#pragma GCC unroll 12
  for (int i = 0; i < rows * vectors; ++i) hn::StoreU(sums[i], floats, address(i));
}

template <int vectors>
HWY_INLINE void multiply_panel(const Matrix& a, const float* panel, const Output& c) {
  for (Index row = 0; row < a.rows;) {
    const Index left = a.rows - row;
    const Matrix rest = a.some_rows(row, left);
    if (left >= tile_rows) {
      multiply_tile<tile_rows, vectors>(rest, panel, c.from(row, 0));
      row += tile_rows;
    } else if (left >= 4) {
      multiply_tile<4, vectors>(rest, panel, c.from(row, 0));
      row += 4;
    } else if (left >= 2) {
      multiply_tile<2, vectors>(rest, panel, c.from(row, 0));
      row += 2;
    } else {
      multiply_tile<1, vectors>(rest, panel, c.from(row, 0));
      row += 1;
    }
  }
}

/// c (+)= a·b. The rows of c are written up to a whole vector.
HWY_NOINLINE inline void small_product(const Matrix a, const Panels b, const Output c) {
  const float* panel = b.data;
  for (Index column = 0; column < b.columns; column += panel_width, panel += b.stride) {
    if (b.columns - column > lanes) {
      multiply_panel<2>(a, panel, c.from(0, column));
    } else {
      multiply_panel<1>(a, panel, c.from(0, column));
    }
  }
}

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
