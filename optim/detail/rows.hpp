#pragma once

#include <algorithm>
#include <heed/autograd/detail/op_support.hpp>

namespace heed::optim::detail {

/// A parameter seen as a table. A vector or a scalar is one row.
struct Rows {
  Index count;
  Index width;

  explicit Rows(const Shape& shape)
      : count(shape.rank() < 2 ? 1 : shape[0]), width(shape.size() / std::max<Index>(count, 1)) {}

  /// The rows that a thread takes at a time. They stay in cache from the average's sweep to the update's.
  Index per_piece() const { return heed::detail::row_grain(width); }
};

}  // namespace heed::optim::detail
