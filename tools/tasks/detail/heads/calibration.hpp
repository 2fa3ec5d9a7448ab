#pragma once

#include <array>
#include <heed/core/ids.hpp>
#include <heed/tasks/detail/progress.hpp>
#include <vector>

namespace heed::tasks::detail {

/// What each of two models' logits are multiplied by before they are added.
using Factors = std::array<double, 2>;

/// A dev text's label, and the logits of two models. An absent model gives zeros.
struct CalibrationRow {
  Id label;
  std::array<std::vector<float>, 2> logits;
  std::vector<float> offsets{};  // added to their sum, if there are any
};

/// The positive factors that maximise the likelihood of the labels. The `prior` counts for as much as
/// `weight` rows, so that a few rows cannot lead far from it. Progress counts the steps of the search.
Factors calibrate(const std::vector<CalibrationRow>& rows, const Factors& prior, double weight,
                  const OnProgress& progress);

/// The temperature that calibrates the first model alone.
double fit_temperature(std::vector<CalibrationRow> rows);

inline constexpr int most_calibration_steps = 100;

}  // namespace heed::tasks::detail
