#pragma once

#include <heed/autograd/detail/op_support.hpp>
#include <vector>

namespace heed::optim::detail {

/// A parameter seen as a table. A vector or a scalar is one row.
struct Rows {
  Index count;
  Index width;

  explicit Rows(const Shape& shape)
      : count(shape.rank() < 2 ? 1 : shape[0]), width(shape.size() / std::max<Index>(count, 1)) {}

  /// The rows that a thread takes at a time. They stay in cache from the average's sweep to the update's.
  Index per_piece() const { return heed::detail::row_grain(width); }
};

/// The exponential average of one parameter, a ← d·a + (1 − d)·w after every step.
///
/// While a row's weights do not change, many such updates equal one whose d is the product of theirs. So a
/// row is updated only just before it changes, and other rows cost nothing. A `clock` sums log d over the
/// steps, so that the product between two readings is exp(now − then).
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
  /// Overwrites the weights with their average. The average stays as it is, so reading cannot alter a run.
  void read_into(const Tensor& weights, double now) const;
};

}  // namespace heed::optim::detail
