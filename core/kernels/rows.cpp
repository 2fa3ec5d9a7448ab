#include <heed/core/kernels/highway.hpp>
#include <heed/core/kernels/rows.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "heed/core/kernels/rows.cpp"
#include <hwy/foreach_target.h>

#include <algorithm>
#include <cmath>
#include <heed/core/kernels/vector-inl.hpp>

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

float sum(const float* x, Index count) {
  Vector total = splat(0);
  for_each_vector(count, [&](auto at) HWY_ATTR { total = total + at.load(x); });
  return sum_of_lanes(total);
}

float softmax(const float* x, float* y, Index count) {
  Vector largest = splat(-infinity);
  for_each_vector(count, [&](auto at) HWY_ATTR { largest = hn::Max(largest, at.load(x, -infinity)); });
  const float shift = max_of_lanes(largest);
  Vector sums = splat(0);
  for_each_vector(count, [&](auto at) HWY_ATTR {
    const Vector e = exp_below_88(at.load(x, -infinity) - splat(shift));
    sums = sums + e;
    at.store(e, y);
  });
  const float total = sum_of_lanes(sums);
  const Vector scale = splat(1 / total);
  for_each_vector(count, [&](auto at) HWY_ATTR { at.store(at.load(y) * scale, y); });
  return shift + std::log(total);
}

void sum_rows(const float* x, Index rows, Index stride, float* y, Index width) {
  for_each_vector(width, [=](auto at) HWY_ATTR { at.store(splat(0), y); });
  for (Index row = 0; row < rows; ++row) {
    const float* from = x + (row * stride);
    for_each_vector(width, [=](auto at) HWY_ATTR { at.store(at.load(y) + at.load(from), y); });
  }
}

/// `load(row, column)` gives a vector of a table. Whole runs of four vectors are summed in registers.
HWY_INLINE Index sum_runs(std::span<const Id> ids, float* y, Index width, const auto& load) {
  Index column = 0;
  for (; column + (4 * lanes) <= width; column += 4 * lanes) {
    Vector sums[4] = {splat(0), splat(0), splat(0), splat(0)};
    for (const Id id : ids) {
#pragma GCC unroll 4
      for (Index i = 0; i < 4; ++i) sums[i] = sums[i] + load(id, column + (i * lanes));
    }
#pragma GCC unroll 4
    for (Index i = 0; i < 4; ++i) Whole{column + (i * lanes)}.store(sums[i], y);
  }
  for (; column + lanes <= width; column += lanes) {
    Vector sum = splat(0);
    for (const Id id : ids) sum = sum + load(id, column);
    Whole{column}.store(sum, y);
  }
  std::fill(y + column, y + width, 0.0F);
  return column;
}

void sum_float_rows(const float* table, std::span<const Id> ids, float* y, Index width) {
  const auto load = [=](Id id, Index column) HWY_ATTR { return Whole{column}.load(table + (id * width)); };
  for (Index column = sum_runs(ids, y, width, load); column < width; ++column) {
    for (const Id id : ids) y[column] += table[(id * width) + column];
  }
}

void sum_int8_rows(const Int8Matrix& table, std::span<const Id> ids, float* y) {
  const Index width = table.columns;
  const auto load = [width, numbers = table.numbers.data(), scales = table.scales.data()](
                        Id id, Index column) HWY_ATTR {
    const auto bytes = hn::LoadU(hn::Rebind<std::int8_t, Floats>(), numbers + (id * width) + column);
    return hn::ConvertTo(floats, hn::PromoteTo(words, bytes)) * splat(scales[id]);
  };
  for (Index column = sum_runs(ids, y, width, load); column < width; ++column) {
    for (const Id id : ids)
      y[column] += table.scales[id] * static_cast<float>(table.numbers[(id * width) + column]);
  }
}

// One stage for several rows at a time, so that the CPU can overlap their sums.
void layer_norm(const Matrix& input, const float* weight, const float* bias, float epsilon, float* y,
                RowMoments* moments) {
  const Matrix x = input;
  const Index width = x.columns;
  constexpr Index together = 8;
  for (Index first = 0; first < x.rows; first += together) {
    const Index end = std::min(first + together, x.rows);
    for (Index i = first; i < end; ++i)
      moments[i].mean = bias != nullptr ? sum(x.row(i), width) / static_cast<float>(width) : 0;
    for (Index i = first; i < end; ++i) {
      Vector squares = splat(0);
      for_each_vector(width, [&, row = x.row(i), mean = moments[i].mean](auto at) HWY_ATTR {
        const Vector centred = at.load(row, mean) - splat(mean);
        squares = squares + (centred * centred);
      });
      moments[i].inverse_deviation =
          1 / std::sqrt((sum_of_lanes(squares) / static_cast<float>(width)) + epsilon);
    }
    for (Index i = first; i < end; ++i) {
      for_each_vector(width, [=, row = x.row(i), own = moments[i]](auto at) HWY_ATTR {
        const Vector normal = (at.load(row) - splat(own.mean)) * splat(own.inverse_deviation);
        at.store(hn::MulAdd(normal, at.load(weight), bias != nullptr ? at.load(bias) : splat(0)),
                 y + (i * width));
      });
    }
  }
}

void rows_of_maxima(const Matrix& x, Id* rows) {
  for_each_vector(x.columns, [&](auto at) HWY_ATTR {
    Vector best = at.load(x.data);
    Words best_row = hn::Zero(words);
    for (Id row = 1; row < x.rows; ++row) {
      const Vector value = at.load(x.row(row));
      const auto wins = hn::AndNot(hn::IsNaN(best), hn::Not(value <= best));
      best = hn::IfThenElse(wins, value, best);
      best_row = hn::IfThenElse(hn::RebindMask(words, wins), hn::Set(words, row), best_row);
    }
    HWY_ALIGN Id found[lanes];
    hn::Store(best_row, words, found);
    std::copy_n(found, std::min(lanes, x.columns - at.offset), rows + at.offset);
  });
}

// With n the normalised row and g = dy·weight: dx = (g − mean(g) − n·mean(g·n)) / deviation.
void layer_norm_backward(const float* x, RowMoments moments, const float* weight, const float* dy,
                         const LayerNormGradients& gradients, Index width) {
  const LayerNormGradients out = gradients;
  const Vector mean = splat(moments.mean);
  const Vector inverse = splat(moments.inverse_deviation);
  Vector sum_g = splat(0);
  Vector sum_gn = splat(0);
  for_each_vector(width, [&](auto at) HWY_ATTR {
    const Vector normal = (at.load(x) - mean) * inverse;
    const Vector d = at.load(dy);
    const Vector g = d * at.load(weight);
    sum_g = sum_g + g;
    sum_gn = hn::MulAdd(g, normal, sum_gn);
    at.store(hn::MulAdd(d, normal, at.load(out.weight)), out.weight);
    if (out.bias != nullptr) at.store(d + at.load(out.bias), out.bias);
  });
  if (out.x == nullptr) return;
  const Vector mean_g = splat(out.bias != nullptr ? sum_of_lanes(sum_g) / static_cast<float>(width) : 0);
  const Vector mean_gn = splat(sum_of_lanes(sum_gn) / static_cast<float>(width)) * inverse;
  for_each_vector(width, [&](auto at) HWY_ATTR {
    const Vector centred =
        hn::NegMulAdd(at.load(x) - mean, mean_gn, hn::MulSub(at.load(dy), at.load(weight), mean_g));
    at.store(hn::MulAdd(centred, inverse, out.accumulate_x ? at.load(out.x) : splat(0)), out.x);
  });
}

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace heed::kernels {

HWY_EXPORT(sum);
float sum(const float* x, Index count) {
  return HWY_DYNAMIC_DISPATCH(sum)(x, count);
}

HWY_EXPORT(softmax);
float softmax(const float* x, float* y, Index count) {
  return HWY_DYNAMIC_DISPATCH(softmax)(x, y, count);
}

HWY_EXPORT(sum_rows);
void sum_rows(const float* x, Index rows, Index stride, float* y, Index width) {
  HWY_DYNAMIC_DISPATCH(sum_rows)(x, rows, stride, y, width);
}

HWY_EXPORT(sum_float_rows);
void sum_table_rows(const float* table, std::span<const Id> ids, float* y, Index width) {
  HWY_DYNAMIC_DISPATCH(sum_float_rows)(table, ids, y, width);
}

HWY_EXPORT(sum_int8_rows);
void sum_table_rows(const Int8Matrix& table, std::span<const Id> ids, float* y) {
  HWY_DYNAMIC_DISPATCH(sum_int8_rows)(table, ids, y);
}

HWY_EXPORT(layer_norm);
void layer_norm(const Matrix& x, const float* weight, const float* bias, float epsilon, float* y,
                RowMoments* moments) {
  HWY_DYNAMIC_DISPATCH(layer_norm)(x, weight, bias, epsilon, y, moments);
}

HWY_EXPORT(rows_of_maxima);
void rows_of_maxima(const Matrix& x, Id* rows) {
  HWY_DYNAMIC_DISPATCH(rows_of_maxima)(x, rows);
}

HWY_EXPORT(layer_norm_backward);
void layer_norm_backward(const float* x, RowMoments moments, const float* weight, const float* dy,
                         const LayerNormGradients& gradients, Index width) {
  HWY_DYNAMIC_DISPATCH(layer_norm_backward)(x, moments, weight, dy, gradients, width);
}

}  // namespace heed::kernels
#endif
