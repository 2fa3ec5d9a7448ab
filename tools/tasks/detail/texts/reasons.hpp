#pragma once

#include <heed/tasks/detail/texts/model.hpp>

namespace heed::tasks::detail {

/// An answer, and how strongly some logits speak for it.
struct Evidence {
  std::string label;
  std::function<double(std::span<const float> logits)> of;
};

/// For each answer, every word with what the evidence loses when that word alone is left out (Li et al.,
/// 2016); the weightiest first. A long text is probed a passage at a time, so the work is linear in its
/// length.
std::vector<WordWeight> find_reasons(const TextModel& model, TextView text, Input input,
                                     const std::vector<Evidence>& answers);

}  // namespace heed::tasks::detail
