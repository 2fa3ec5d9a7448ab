#include <algorithm>
#include <heed/core/error.hpp>
#include <heed/core/lengths.hpp>
#include <limits>

namespace heed {

Lengths::Lengths(const std::vector<Index>& lengths) {
  std::vector<Index> starts;
  starts.reserve(lengths.size() + 1);
  starts.push_back(0);
  for (const Index length : lengths) {
    if (length < 0 || length > std::numeric_limits<std::int32_t>::max()) {
      throw Error("lengths: sequence {} cannot have length {}", starts.size() - 1, length);
    }
    starts.push_back(starts.back() + length);
    longest_ = std::max(longest_, length);
  }
  starts_ = std::make_shared<const std::vector<Index>>(std::move(starts));
}

}  // namespace heed
