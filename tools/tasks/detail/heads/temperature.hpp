#pragma once

#include <heed/core/archive.hpp>
#include <heed/tasks/detail/heads/probabilities.hpp>
#include <heed/tasks/detail/training/settings.hpp>
#include <numeric>

namespace heed::tasks::detail {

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
    const std::vector<double> shares = probabilities(logits, temperature);
    std::vector<Id> order(shares.size());
    std::iota(order.begin(), order.end(), 0);
    const auto last = order.begin() + std::min(top, std::ssize(order));
    std::ranges::partial_sort(order, last, {}, [&](Id label) { return std::pair(-shares[label], label); });
    std::vector<Answer> answers;
    for (auto label = order.begin(); label != last; ++label) answers.push_back({*label, shares[*label]});
    return answers;
  }

  /// Of a label against all others. Unlike its probability, it still moves when the model is sure.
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
