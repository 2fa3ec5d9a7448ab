#include <heed/core/kernels/highway.hpp>
#include <heed/core/kernels/low_precision.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "heed/core/kernels/low_precision_pack.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <heed/core/kernels/vector-inl.hpp>

// A vector is stored whole, so the last one of a row runs on into the slack after it.
HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

constexpr hn::RebindToUnsigned<Floats> unsigned_words;

/// The bf16 of each value, in the low half of its lane.
HWY_INLINE auto rounded_to_bf16(Vector x) {
  const auto bits = hn::BitCast(unsigned_words, x);
  const auto odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(unsigned_words, 1));
  const auto rounded = hn::ShiftRight<16>(bits + odd + hn::Set(unsigned_words, 0x7FFF));
  return hn::IfThenElse(hn::RebindMask(unsigned_words, hn::IsNaN(x)), hn::Set(unsigned_words, 0x7FC0),
                        rounded);
}

/// Stores the lanes, which saturate, as the values from `at` on of a row of this type.
template <class Element>
HWY_INLINE void store_as(Words numbers, float* row, Index at) {
  const hn::Rebind<Element, Floats> elements;
  hn::StoreU(hn::DemoteTo(elements, numbers), elements, reinterpret_cast<Element*>(row) + at);
}

/// Two vectors of 16-bit values, each in the low half of its lane, as one vector of words.
HWY_INLINE Vector paired(auto low, auto high) {
  return hn::BitCast(floats, hn::Or(hn::And(low, hn::Set(unsigned_words, 0xFFFF)), hn::ShiftLeft<16>(high)));
}

/// Interleaves each pair of contiguous columns into one column of words, after `rounded(values, at)`.
HWY_INLINE Matrix paired_columns(const Matrix source, Index count, float* scratch, const auto& rounded) {
  const Matrix columns = source.transposed();
  const Index stride = round_up(source.rows, lanes);
  for (Index k = 0; k < columns.rows; k += 2) {
    float* to = scratch + (k / 2 * stride);
    const float* low = columns.row(k);
    const float* high = k + 1 < columns.rows ? columns.row(k + 1) : nullptr;
    for_each_vector(source.rows, [&](auto at) HWY_ATTR {
      const Whole whole{at.offset};
      whole.store(
          paired(rounded(at.load(low), whole), rounded(high != nullptr ? at.load(high) : splat(0), whole)),
          to);
    });
  }
  return {scratch, source.rows, count, 1, stride};
}

Matrix to_bf16(const Matrix source, float* scratch) {
  const Index count = words_in_row(Precision::bf16, source.columns);
  if (source.column_stride != 1)
    return paired_columns(source, count, scratch,
                          [](Vector x, Whole /*at*/) HWY_ATTR { return rounded_to_bf16(x); });
  for (Index i = 0; i < source.rows; ++i) {
    float* row = scratch + (i * word_row_stride);
    for_each_vector(source.columns, [&](auto at) HWY_ATTR {
      store_as<std::uint16_t>(hn::BitCast(words, rounded_to_bf16(at.load(source.row(i)))), row, at.offset);
    });
    if (source.columns % 2 == 1) reinterpret_cast<std::uint16_t*>(row)[source.columns] = 0;
  }
  return {scratch, source.rows, count, word_row_stride};
}

/// Turns sums of squares into scales, and gives their inverses. A row whose squares underflow becomes zeros,
/// and one that is not finite gives NaN.
HWY_INLINE void find_int16_scales(float* squares, float* inverses, Index count) {
  for (Index i = 0; i < count; i += lanes) {
    const Whole at{i};
    const Vector scale = hn::Sqrt(at.load(squares)) * splat(1.0F / 32'700);
    at.store(hn::IfThenElseZero(scale > splat(1e-20F), splat(1) / scale), inverses);
    at.store(scale, squares);
  }
}

Matrix columns_to_int16(const Matrix source, float* scratch) {
  const Index count = words_in_row(Precision::int16, source.columns);
  const Index stride = round_up(source.rows, lanes);
  float* scales = scratch + ((count - 1) * stride);
  float* inverses = scales + stride;
  std::fill_n(scales, stride, 0.0F);
  const Matrix columns = source.transposed();
  constexpr Index ahead = 8;  // columns lie pages apart, where the CPU does not prefetch by itself
  for (Index k = 0; k < columns.rows; ++k) {
    const float* later = columns.row(std::min(k + ahead, columns.rows - 1));
    for (Index i = 0; i < source.rows; i += 16) hwy::Prefetch(later + i);
    for_each_vector(source.rows, [&](auto at) HWY_ATTR {
      const Vector x = at.load(columns.row(k));
      Whole{at.offset}.store(hn::MulAdd(x, x, Whole{at.offset}.load(scales)), scales);
    });
  }
  find_int16_scales(scales, inverses, stride);
  return paired_columns(source, count, scratch, [=](Vector x, Whole at) HWY_ATTR {
    // Adding 1.5 · 2²³ leaves the nearest integer in the low bits.
    return hn::BitCast(unsigned_words, hn::MulAdd(x, at.load(inverses), splat(0x1.8p23F)));
  });
}

/// A few rows at a time, so that the CPU works on one while it waits for the sum of another.
Matrix rows_to_int16(const Matrix source, float* scratch) {
  constexpr Index together = 4;
  const Index count = words_in_row(Precision::int16, source.columns);
  for (Index first = 0; first < source.rows; first += together) {
    const auto row = [&](Index i) { return source.row(std::min(first + i, source.rows - 1)); };
    const float* rows[together] = {row(0), row(1), row(2), row(3)};
    const float* next[together] = {row(4), row(5), row(6), row(7)};
    Vector sums[together] = {splat(0), splat(0), splat(0), splat(0)};
    for_each_vector(source.columns, [&](auto at) HWY_ATTR {
#pragma GCC unroll 4
      for (Index i = 0; i < together; ++i) sums[i] = hn::MulAdd(at.load(rows[i]), at.load(rows[i]), sums[i]);
    });
    float scales[together];
#pragma GCC unroll 4
    for (Index i = 0; i < together; ++i) scales[i] = std::sqrt(sum_of_lanes(sums[i])) * (1.0F / 32'700);
    for (Index i = 0; i < std::min(together, source.rows - first); ++i) {
      float* to = scratch + ((first + i) * word_row_stride);
      const Vector inverse = splat(scales[i] > 1e-20F ? 1 / scales[i] : 0);
      for_each_vector(source.columns, [&](auto at) HWY_ATTR {
        hwy::Prefetch(next[i] + at.offset);
        store_as<std::int16_t>(hn::BitCast(words, hn::MulAdd(at.load(rows[i]), inverse, splat(0x1.8p23F))) -
                                   hn::BitCast(words, splat(0x1.8p23F)),
                               to, at.offset);
      });
      if (source.columns % 2 == 1) reinterpret_cast<std::int16_t*>(to)[source.columns] = 0;
      to[count - 1] = scales[i];
    }
  }
  return {scratch, source.rows, count, word_row_stride};
}

/// A row's range, extended to include 0. Both ends are NaN if a value is not finite, so divergence shows.
struct Range {
  float low;
  float high;

  static HWY_INLINE Range of(const float* row, Index count) {
    Vector low = splat(0);
    Vector high = splat(0);
    auto nan_bits = hn::Zero(unsigned_words);
    for_each_vector(count, [&](auto at) HWY_ATTR {
      const Vector x = at.load(row);
      low = hn::Min(low, x);
      high = hn::Max(high, x);
      nan_bits = hn::Or(nan_bits, hn::BitCast(unsigned_words, x * splat(0)));
    });
    const float zero_or_nan = sum_of_lanes(hn::BitCast(floats, nan_bits));
    return {zero_or_nan - max_of_lanes(hn::Neg(low)), zero_or_nan + max_of_lanes(high)};
  }
};

Matrix to_int8(const Matrix source, float* scratch) {
  const Index count = words_in_row(Precision::int8, source.columns);
  const Matrix result{scratch, source.rows, count, word_row_stride};
  for (Index i = 0; i < source.rows; ++i) {
    const float* values = source.row(i);
    // With one text, half of each row is still in another core's cache.
    const float* later = source.row(std::min(i + 2, source.rows - 1));
    for (Index k = 0; k < source.columns; k += 16) hwy::Prefetch(later + k);
    const Range range = Range::of(values, source.columns);
    const float scale = (range.high / 255) - (range.low / 255);
    const float inverse = scale >= std::numeric_limits<float>::min() ? 1 / scale : 0;
    const int zero = inverse > 0 ? static_cast<int>(std::lrint(-range.low * inverse)) : 0;
    float* row = scratch + (i * result.row_stride);
    // As in columns_to_int16, the sum leaves the nearest integer in the low bits.
    const Words offset = hn::Set(words, zero) - hn::BitCast(words, splat(0x1.8p23F));
    for_each_vector(source.columns, [=](auto at) HWY_ATTR {
      const Words numbers =
          hn::BitCast(words, (at.load(values) * splat(inverse)) + splat(0x1.8p23F)) + offset;
      store_as<std::uint8_t>(numbers, row, at.offset);
    });
    row[count - 2] = scale;
    row[count - 1] = std::bit_cast<float>(zero);
  }
  return result;
}

Matrix to_words(Precision precision, const Matrix& source, float* scratch) {
  if (precision == Precision::int8) return to_int8(source, scratch);
  if (precision == Precision::bf16) return to_bf16(source, scratch);
  return source.column_stride == 1 ? rows_to_int16(source, scratch) : columns_to_int16(source, scratch);
}

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace heed::kernels {

HWY_EXPORT(to_words);
Matrix to_words(Precision precision, const Matrix& source, float* scratch) {
  return HWY_DYNAMIC_DISPATCH(to_words)(precision, source, scratch);
}

}  // namespace heed::kernels
#endif
