#pragma once

#include <cmath>
#include <heed/core/archive.hpp>
#include <heed/core/error.hpp>

namespace heed::tasks::detail {

/// A number for each text. The network answers in deviations from the mean, so that any scale suits it.
struct ValueHead {
  double mean = 0;
  double deviation = 1;

  explicit ValueHead(const Archive& description) {
    if (!description.contains("config/value_mean")) return;
    mean = description.real("config/value_mean");
    deviation = description.real("config/value_deviation");
    if (!std::isfinite(mean) || !std::isnormal(deviation))
      throw Error("config/value_mean or value_deviation is out of range");
  }

  double value(float logit) const { return mean + (deviation * logit); }
  float logit(double value) const { return static_cast<float>((value - mean) / deviation); }
};

}  // namespace heed::tasks::detail
