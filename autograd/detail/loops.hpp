#pragma once

#include <algorithm>
#include <heed/core/threads.hpp>

namespace heed::detail {

/// Elements to a piece of parallel work: a few microseconds' worth.
inline constexpr Index element_grain = 8192;

inline Index row_grain(Index width) {
  return std::max<Index>(1, element_grain / std::max<Index>(width, 1));
}

/// Calls `body(row)` for every row, on all threads.
template <class Body>
void for_each_row(Index rows, Index width, const Body& body) {
  parallel_for(rows, row_grain(width), [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) body(row);
  });
}

}  // namespace heed::detail
