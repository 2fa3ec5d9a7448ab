#pragma once

#include <algorithm>
#include <heed/core/shape.hpp>

namespace heed::optim::detail {

/// How many values a thread takes at a time: enough to hide the cost of handing them out, and few enough to
/// stay in cache from the average's sweep to the update's.
inline constexpr Index piece_values = 8192;

/// A parameter seen as a table. A vector or a scalar is one row.
struct Rows {
  Index count;
  Index width;

  explicit Rows(const Shape& shape)
      : count(shape.rank() < 2 ? 1 : shape[0]), width(shape.size() / std::max<Index>(count, 1)) {}

  Index per_piece() const { return std::max<Index>(piece_values / std::max<Index>(width, 1), 1); }
};

}  // namespace heed::optim::detail
