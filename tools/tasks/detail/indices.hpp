#pragma once

#include <heed/core/ids.hpp>
#include <numeric>
#include <vector>

namespace heed::tasks::detail {

/// 0, 1, 2 and so on, `count` of them.
template <class Number = Id>
std::vector<Number> indices(std::integral auto count) {
  std::vector<Number> all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

}  // namespace heed::tasks::detail
