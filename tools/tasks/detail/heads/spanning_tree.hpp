#pragma once

#include <heed/core/ids.hpp>
#include <vector>

namespace heed::tasks::detail {

/// The head of each word in the best tree with one root, which may be non-projective. Row d of `scores` rates
/// each word as the head of d, and d itself for being the root; the root is returned as its own head.
/// Rows lie `stride` apart. Time and memory are quadratic.
std::vector<Id> best_tree(const float* scores, Index words, Index stride);

}  // namespace heed::tasks::detail
