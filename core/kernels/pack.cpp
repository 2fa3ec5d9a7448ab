#include <heed/core/kernels/highway.hpp>
#include <heed/core/kernels/pack.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "heed/core/kernels/pack.cpp"
#include <hwy/foreach_target.h>

#include <hwy/cache_control.h>

#include <algorithm>
#include <heed/core/kernels/vector-inl.hpp>

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

/// Rows [first_row, depth) of one panel, a value at a time. `source` starts at the panel's first column.
void pack_singly(const Matrix& source, Index first_row, Index width, float* panel) {
  const Index columns = std::min(source.columns, width);
  for (Index k = first_row; k < source.rows; ++k) {
    for (Index j = 0; j < width; ++j)
      panel[(k * width) + j] = j < columns ? source.row(k)[j * source.column_stride] : 0;
  }
}

/// For contiguous rows. A store past a panel's row is overwritten by the next row, or lands in the padding.
HWY_INLINE void pack_rows(const Matrix source, Index width, float* panels) {
  constexpr Index rows_ahead = 6;  // rows lie pages apart, where the CPU does not prefetch by itself
  const Index stride = panel_stride(source.rows, width);
  const Index reach = round_up(width, lanes);
  const Index whole_panels = source.columns < reach ? 0 : ((source.columns - reach) / width) + 1;
  for (Index k = 0; k < source.rows; ++k) {
    const float* ahead = source.row(std::min(k + rows_ahead, source.rows - 1));
    for (Index j = 0; j < source.columns; j += 16) hwy::Prefetch(ahead + j);
    const float* from = source.row(k);
    float* to = panels + (k * width);
    Index column = 0;
    for (Index panel = 0; panel < whole_panels; ++panel, column += width, to += stride) {
      for (Index j = 0; j < width; j += lanes) Whole{j}.store(Whole{j}.load(from + column), to);
    }
    for (; column < source.columns; column += width, to += stride) {
      for (Index j = 0; j < width; ++j) to[j] = column + j < source.columns ? from[column + j] : 0;
    }
  }
}

/// For contiguous columns, by 4 × 4 transposes. Returns the number of rows done.
HWY_INLINE Index transpose_into([[maybe_unused]] const Matrix source, [[maybe_unused]] Index width,
                                [[maybe_unused]] float* panel) {
#if HWY_TARGET == HWY_SCALAR
  return 0;
#else
  if (width < 4) return 0;
  const hn::FixedTag<float, 4> four;
  const Index rows = source.rows / 4 * 4;
  for (Index group = 0; group < width; group += 4) {
    const Index first =
        std::min(group, width - 4);  // the last group of a width like 6 overlaps the one before
    const auto column = [&](Index j) {
      return source.data + (std::min(first + j, source.columns - 1) * source.column_stride);
    };
    const float* columns[4] = {column(0), column(1), column(2), column(3)};
    float* to = panel + first;
    for (Index k = 0; k < rows; k += 4, to += 4 * width) {
      const auto a = hn::LoadU(four, columns[0] + k);
      const auto b = hn::LoadU(four, columns[1] + k);
      const auto c = hn::LoadU(four, columns[2] + k);
      const auto d = hn::LoadU(four, columns[3] + k);
      const auto ac_low = hn::InterleaveLower(four, a, c);
      const auto bd_low = hn::InterleaveLower(four, b, d);
      const auto ac_high = hn::InterleaveUpper(four, a, c);
      const auto bd_high = hn::InterleaveUpper(four, b, d);
      hn::StoreU(hn::InterleaveLower(four, ac_low, bd_low), four, to);
      hn::StoreU(hn::InterleaveUpper(four, ac_low, bd_low), four, to + width);
      hn::StoreU(hn::InterleaveLower(four, ac_high, bd_high), four, to + (2 * width));
      hn::StoreU(hn::InterleaveUpper(four, ac_high, bd_high), four, to + (3 * width));
    }
  }
  return rows;
#endif
}

HWY_INLINE void pack_with_width(const Matrix& source, Index width, float* panels) {
  if (source.column_stride == 1) return pack_rows(source, width, panels);
  for (Index first = 0; first < source.columns; first += width, panels += panel_stride(source.rows, width)) {
    const Matrix rest = source.some_columns(first, source.columns - first);
    const Index done = transpose_into(rest, width, panels);
    if (done < source.rows) pack_singly(rest, done, width, panels);
  }
}

void pack(const Matrix& source, Index width, float* panels) {
  // The widths of the x86 micro-kernel for these vectors get loops of their own, unrolled by the compiler.
  constexpr Index tile_height = lanes == 16 ? 12 : 6;
  if (width == tile_height) return pack_with_width(source, tile_height, panels);
  if (width == 2 * lanes) return pack_with_width(source, 2 * lanes, panels);
  pack_with_width(source, width, panels);
}

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace heed::kernels {

HWY_EXPORT(pack);
void pack(const Matrix& source, Index panel_width, float* panels) {
  HWY_DYNAMIC_DISPATCH(pack)(source, panel_width, panels);
}

}  // namespace heed::kernels
#endif
