#pragma once

#include <algorithm>
#include <cmath>
#include <heed/core/archive.hpp>
#include <heed/core/error.hpp>
#include <heed/core/ids.hpp>
#include <heed/tasks/detail/indices.hpp>
#include <heed/tasks/detail/settings.hpp>
#include <span>
#include <vector>

namespace heed::tasks::detail {

/// Throws unless the value, which a model has computed, is finite.
inline void check_finite(double output) {
  if (!std::isfinite(output)) throw Error("the model's output is not finite: its weights have diverged");
}

/// The softmax of `logits / temperature`. Throws if a logit is not finite.
inline std::vector<double> probabilities(std::span<const float> logits, double temperature = 1) {
  const double highest = *std::ranges::max_element(logits);
  std::vector<double> result;
  result.reserve(logits.size());
  double total = 0;
  for (const float logit : logits) total += result.emplace_back(std::exp((logit - highest) / temperature));
  check_finite(total);
  for (double& value : result) value /= total;
  return result;
}

inline double logistic(double logit) {
  return 1 / (1 + std::exp(-logit));
}

/// It is finite even for 0 and 1.
inline double log_odds(double probability) {
  return std::log((probability + 1e-6) / (1 - probability + 1e-6));
}

/// A label's id, and its probability.
struct Answer {
  Id label;
  double probability;
};

/// The `top` labels with the highest `probabilities`, or all if there are fewer, best first.
std::vector<Answer> top_answers(const auto& probabilities, Index top) {
  std::vector<Id> order = indices(probabilities.size());
  std::vector<Answer> answers(std::min(top, std::ssize(order)));
  std::ranges::partial_sort(order, order.begin() + std::ssize(answers), {},
                            [&](Id label) { return std::pair(-probabilities[label], label); });
  for (std::size_t i = 0; i < answers.size(); ++i) answers[i] = {order[i], probabilities[order[i]]};
  return answers;
}

/// Turns logits into calibrated probabilities of one label each.
struct Temperature {
  double temperature;  // divides the logits; see calibration.hpp

  explicit Temperature(double value = 1) : temperature(value) {}
  explicit Temperature(const Archive& description) : Temperature() {
    restore(fields(), description);
    if (!std::isfinite(temperature) || temperature <= 0) throw Error("config/temperature must be positive");
  }

  Fields fields() { return {{"temperature", &temperature}}; }

  /// The `top` likeliest labels of one text, or all if there are fewer, best first.
  std::vector<Answer> likeliest(std::span<const float> logits, Index top) const {
    return top_answers(probabilities(logits, temperature), top);
  }

  /// The log-odds of a label against all others. Unlike its probability, this does not saturate.
  double log_odds(std::span<const float> logits, Id label) const {
    std::vector<float> others(logits.begin(), logits.end());
    others.erase(others.begin() + label);
    if (others.empty()) return 0;
    const auto rival = std::ranges::max_element(others) - others.begin();
    return ((logits[label] - others[rival]) / temperature) +
           std::log(probabilities(others, temperature)[rival]);
  }
};

}  // namespace heed::tasks::detail
