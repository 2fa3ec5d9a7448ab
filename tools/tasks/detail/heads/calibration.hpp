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
};

/// The positive factors that maximise the likelihood of the labels. The `prior` counts for as much as
/// `weight` rows, so that a few rows cannot lead far from it. Progress counts the steps of the search.
Factors calibrate(const std::vector<CalibrationRow>& rows, const Factors& prior, double weight,
                  const OnProgress& progress);

/// Calibrates a network together with its linear model, if it has one. Without rows they get default factors.
/// A run that Heed 0.2 began keeps that release's weak prior, however few rows there are.
inline Factors calibrate_parts(const std::vector<CalibrationRow>& rows, bool has_linear_model,
                               bool began_in_0_2, const OnProgress& progress) {
  return has_linear_model ? calibrate(rows, {0.5, 2.5}, 3, progress)
                          : calibrate(rows, {1, 1}, rows.size() < 100 && !began_in_0_2 ? 5 : 1e-3, progress);
}

inline constexpr int most_calibration_steps = 100;

}  // namespace heed::tasks::detail
