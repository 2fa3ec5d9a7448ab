#include <heed/core/kernels/highway.hpp>
#include <heed/core/kernels/narrow.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "heed/core/kernels/narrow_pack.cpp"
#include <hwy/foreach_target.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <heed/core/kernels/vector-inl.hpp>

// A vector is stored whole, so the last one of a row runs on into the slack after it.
HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

constexpr hn::RebindToUnsigned<Floats> unsigned_words;
constexpr Index row_slack = 8;

/// The bf16 of each value, in the low half of its lane.
HWY_INLINE auto rounded_to_bf16(Vector x) {
  const auto bits = hn::BitCast(unsigned_words, x);
  const auto odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(unsigned_words, 1));
  const auto rounded = hn::ShiftRight<16>(bits + odd + hn::Set(unsigned_words, 0x7FFF));
  return hn::IfThenElse(hn::RebindMask(unsigned_words, hn::IsNaN(x)), hn::Set(unsigned_words, 0x7FC0),
                        rounded);
}

/// Stores the lanes, which saturate, as the values from `at` on of a row of this type.
template <class Narrow>
HWY_INLINE void store_as(Words numbers, float* row, Index at) {
  const hn::Rebind<Narrow, Floats> narrow;
  hn::StoreU(hn::DemoteTo(narrow, numbers), narrow, reinterpret_cast<Narrow*>(row) + at);
}

Matrix to_bf16(const Matrix& source, float* scratch) {
  const Index count = words_in_row(Precision::bf16, source.columns);
  if (source.column_stride == 1) {
    const Matrix result{scratch, source.rows, count, count + row_slack};
    for (Index i = 0; i < source.rows; ++i) {
      float* row = scratch + (i * result.row_stride);
      row[count - 1] = 0;
      for_each_vector(source.columns, [&](auto at) HWY_ATTR {
        store_as<std::uint16_t>(hn::BitCast(words, rounded_to_bf16(at.load(source.row(i)))), row, at.offset);
      });
    }
    return result;
  }
  // The columns are contiguous, and stay so: each two of them become one.
  const Matrix columns = source.transposed();
  const Index stride = round_up(source.rows, lanes);
  for (Index k = 0; k < columns.rows; k += 2) {
    for_each_vector(source.rows, [&](auto at) HWY_ATTR {
      const auto low = rounded_to_bf16(at.load(columns.row(k)));
      const auto high = rounded_to_bf16(k + 1 < columns.rows ? at.load(columns.row(k + 1)) : splat(0));
      Whole{at.offset}.store(hn::BitCast(floats, hn::Or(low, hn::ShiftLeft<16>(high))),
                             scratch + (k / 2 * stride));
    });
  }
  return {scratch, source.rows, count, 1, stride};
}

/// With 0 in it. Both ends are NaN if a value is not finite, so that a diverged model shows.
struct Range {
  float least;
  float most;

  static HWY_INLINE Range of(const float* row, Index count) {
    Vector least = splat(0);
    Vector most = splat(0);
    auto poison = hn::Zero(unsigned_words);
    for_each_vector(count, [&](auto at) HWY_ATTR {
      const Vector x = at.load(row);
      least = hn::Min(least, x);
      most = hn::Max(most, x);
      poison = hn::Or(poison, hn::BitCast(unsigned_words, x * splat(0)));
    });
    const float zero_or_nan = sum_of_lanes(hn::BitCast(floats, poison));
    return {zero_or_nan - max_of_lanes(hn::Neg(least)), zero_or_nan + max_of_lanes(most)};
  }
};

Matrix inputs_to_int8(const Matrix& source, float* scratch) {
  const Index count = words_in_row(Precision::int8, source.columns);
  const Matrix result{scratch, source.rows, count, count + row_slack};
  for (Index i = 0; i < source.rows; ++i) {
    const float* values = source.row(i);
    const Range range = Range::of(values, source.columns);
    const float scale = (range.most / 255) - (range.least / 255);
    const float inverse = scale >= std::numeric_limits<float>::min() ? 1 / scale : 0;
    const int zero = inverse > 0 ? static_cast<int>(std::lrint(-range.least * inverse)) : 0;
    float* row = scratch + (i * result.row_stride);
    for_each_vector(source.columns, [&](auto at) HWY_ATTR {
      const Words numbers = hn::NearestInt(at.load(values) * splat(inverse)) + hn::Set(words, zero);
      store_as<std::uint8_t>(numbers, row, at.offset);
    });
    row[count - 2] = scale;
    row[count - 1] = std::bit_cast<float>(zero);
  }
  return result;
}

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace heed::kernels {

HWY_EXPORT(to_bf16);
Matrix to_bf16(const Matrix& source, float* scratch) {
  return HWY_DYNAMIC_DISPATCH(to_bf16)(source, scratch);
}

HWY_EXPORT(inputs_to_int8);
Matrix inputs_to_int8(const Matrix& source, float* scratch) {
  return HWY_DYNAMIC_DISPATCH(inputs_to_int8)(source, scratch);
}

}  // namespace heed::kernels
#endif
