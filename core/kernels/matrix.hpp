#pragma once

#include <heed/core/shape.hpp>

namespace heed::kernels {

constexpr Index ceil_divide(Index count, Index unit) {
  return (count + unit - 1) / unit;
}
constexpr Index round_up(Index count, Index unit) {
  return ceil_divide(count, unit) * unit;
}

/// A view of someone else's values. One of the strides is 1.
struct Matrix {
  const float* data;
  Index rows;
  Index columns;
  Index row_stride;
  Index column_stride = 1;

  static Matrix dense(const float* data, Index rows, Index columns) { return {data, rows, columns, columns}; }

  const float* row(Index i) const { return data + (i * row_stride); }
  Matrix transposed() const { return {data, columns, rows, column_stride, row_stride}; }
  Matrix some_rows(Index first, Index count) const {
    return {row(first), count, columns, row_stride, column_stride};
  }
  Matrix some_columns(Index first, Index count) const {
    return transposed().some_rows(first, count).transposed();
  }
};

struct Tile {
  Index first_row;
  Index rows;
  Index first_column;
  Index columns;
};

/// Rows that a kernel writes.
struct Output {
  float* data;
  Index stride;
  bool accumulate = false;  // add to what is there

  float* row(Index i) const { return data + (i * stride); }
  Output from(Index first_row, Index first_column) const {
    return {row(first_row) + first_column, stride, accumulate};
  }
};

}  // namespace heed::kernels
