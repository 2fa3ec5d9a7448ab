#pragma once

#include <heed/core/tensor.hpp>
#include <vector>

namespace heed::optim::detail {

/// The exponential average of one parameter, a ← d·a + (1 − d)·w after every step.
///
/// While a row's weights stand still, any number of such steps make one, whose d is the product of theirs. So
/// a row is brought up to date only just before it changes, and rows that do not change cost nothing. Time is
/// told by a clock that adds up log d: the product from then to now is exp(now − then).
struct MovingAverage {
  Tensor values;
  std::vector<double> clocks;  // for each row, when it was last brought up to date

  /// What step number `step`, from 1, adds to the clock. The decay warms up, or a short run would average
  /// little but its initial weights.
  static double tick(Index step, float decay);
  /// For weights that have not changed until `now`.
  static MovingAverage of(const Tensor& weights, double now);

  /// Brings rows [begin, end) up to date. `w` and `a` are all the weights and all of `values`.
  void catch_up(Index begin, Index end, Index width, const float* w, float* a, double now);
  /// Replaces the weights with their average. This does not change, so that reading it cannot alter a run.
  void read_into(Tensor weights, double now) const;
};

}  // namespace heed::optim::detail
