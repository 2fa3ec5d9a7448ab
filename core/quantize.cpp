#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <heed/core/detail/storage.hpp>
#include <heed/core/error.hpp>
#include <heed/core/kernels/int8_matrix.hpp>
#include <heed/core/quantize.hpp>
#include <heed/core/threads.hpp>
#include <limits>

namespace heed {
namespace kernels {
namespace {

constexpr Index int8_row_grain = 64;

/// The largest sum of the magnitudes of one sign, in any group of a row.
template <class Sum, class Value>
Sum largest_sum_in(std::span<const Value> row) {
  Sum largest = 0;
  for (std::size_t first = 0; first < row.size(); first += Int8Matrix::columns_per_widening) {
    std::array<Sum, 2> positive{};
    std::array<Sum, 2> negative{};
    for (std::size_t i = first; i < std::min(row.size(), first + Int8Matrix::columns_per_widening); ++i) {
      positive[i / 2 % 2] += std::max<Sum>(row[i], 0);
      negative[i / 2 % 2] -= std::min<Sum>(row[i], 0);
    }
    largest = std::max({largest, positive[0], positive[1], negative[0], negative[1]});
  }
  return largest;
}

/// Returns the scale. Rounding may push a sum past the limit, and the row then gets a coarser one.
float round_row(std::span<const float> values, std::span<std::int8_t> numbers) {
  auto scale = static_cast<float>(largest_sum_in<double>(values) / 127);
  if (scale < std::numeric_limits<float>::min()) return 0;
  for (;; scale *= 1.01F) {
    std::ranges::transform(values, numbers.begin(),
                           [&](float value) { return static_cast<std::int8_t>(std::lrint(value / scale)); });
    if (largest_sum_in<int, std::int8_t>(numbers) <= Int8Matrix::largest_group_sum) return scale;
  }
}

}  // namespace

Int8Matrix Int8Matrix::of(const Tensor& matrix) {
  const Index rows = matrix.shape()[0];
  const Index columns = matrix.shape()[1];
  Int8Matrix result{rows, columns, std::vector<std::int8_t>(matrix.size()), std::vector<float>(rows)};
  parallel_for(rows, int8_row_grain, [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      result.scales[row] = round_row(matrix.values().subspan(row * columns, columns),
                                     std::span(result.numbers).subspan(row * columns, columns));
    }
  });
  return result;
}

bool Int8Matrix::cannot_overflow() const {
  std::atomic<bool> keeps = true;
  parallel_for(rows, int8_row_grain, [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      if (largest_sum_in<int>(std::span(numbers).subspan(row * columns, columns)) > largest_group_sum)
        keeps = false;
    }
  });
  return keeps;
}

void Int8Matrix::expand_row(Index row, float* values) const {
  const std::int8_t* first = numbers.data() + (row * columns);
  std::transform(first, first + columns, values,
                 [scale = scales[row]](std::int8_t number) { return scale * static_cast<float>(number); });
}

Tensor tensor_of(Int8Matrix matrix) {
  Tensor result = detail::TensorAccess::unallocated({matrix.rows, matrix.columns});
  detail::TensorAccess::storage(result).int8 = std::make_shared<const Int8Matrix>(std::move(matrix));
  return result;
}

const Int8Matrix* int8_matrix_of(const Tensor& tensor) {
  return tensor.precision() == Precision::int8 ? detail::TensorAccess::storage(tensor).int8.get() : nullptr;
}

}  // namespace kernels

Tensor quantize(const Tensor& matrix) {
  if (matrix.rank() != 2) throw Error("quantize: {} must have two axes", matrix.shape().str());
  if (!std::ranges::all_of(matrix.values(), [](float value) { return std::isfinite(value); })) {
    throw Error("quantize: some values of {} are not finite", matrix.shape().str());
  }
  return matrix.precision() == Precision::int8 ? matrix.clone()
                                               : kernels::tensor_of(kernels::Int8Matrix::of(matrix));
}

}  // namespace heed
