#pragma once

#include <algorithm>
#include <cmath>
#include <heed/core/error.hpp>
#include <heed/core/ids.hpp>
#include <span>
#include <vector>

namespace heed::tasks::detail {

/// The softmax of `logits / temperature`. Throws if a logit is not finite.
inline std::vector<double> probabilities(std::span<const float> logits, double temperature = 1) {
  const double highest = *std::ranges::max_element(logits);
  std::vector<double> result;
  result.reserve(logits.size());
  double total = 0;
  for (const float logit : logits) total += result.emplace_back(std::exp((logit - highest) / temperature));
  if (!std::isfinite(total)) throw Error("the model's output is not finite: its weights have diverged");
  for (double& value : result) value /= total;
  return result;
}

/// Finite, even of 0 and 1.
inline double log_odds(double probability) {
  return std::log((probability + 1e-6) / (1 - probability + 1e-6));
}

/// A label's id, and its probability.
struct Answer {
  Id label;
  double probability;
};

}  // namespace heed::tasks::detail
