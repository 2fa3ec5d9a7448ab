#pragma once

#include <cmath>
#include <heed/core/archive.hpp>
#include <heed/core/error.hpp>
#include <heed/tasks/detail/training/settings.hpp>

namespace heed::tasks::detail {

/// A number for each text. The network answers in deviations from the mean, so that any scale suits it.
struct ValueScale {
  double mean = 0;
  double deviation = 1;

  explicit ValueScale(const Archive& description) {
    restore(fields(), description);
    if (!std::isfinite(mean) || !std::isnormal(deviation))
      throw Error("config/value_mean or value_deviation is out of range");
  }

  Fields fields() { return {{"value_mean", &mean}, {"value_deviation", &deviation}}; }

  double value(float logit) const { return mean + (deviation * logit); }
  float logit(double value) const { return static_cast<float>((value - mean) / deviation); }
};

}  // namespace heed::tasks::detail
