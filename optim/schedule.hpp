#pragma once

#include <functional>
#include <heed/core/shape.hpp>
#include <vector>

namespace heed::optim {

/// How the learning rate falls after the warm-up. Linear and cosine head for 0 at the end of the run.
enum class Decay { constant, linear, cosine, inverse_sqrt };

/// A linear warm-up, then a decay. The factors of `function` and of plateaus multiply that.
struct Schedule {
  Decay decay = Decay::constant;
  /// The warm-up, as a fraction of the run and in steps. The longer of the two applies.
  double warmup = 0;
  Index warmup_steps = 0;

  /// A factor of your own for each step, from 0, of a run of `steps`. It must depend on these two alone.
  std::function<double(Index step, Index steps)> function{};
  /// After this many dev scores in a row that do not beat the best, the rate is multiplied by
  /// `plateau_factor`, and the count starts again. 0 never does.
  Index plateau_patience = 0;
  double plateau_factor = 0.5;

  /// What to multiply the learning rate by for `step` (from 0) of a run of `steps`, after these dev scores.
  /// Throws if the step is outside the run, an option is out of range, or `function` gives a number that is
  /// negative or not finite.
  float factor(Index step, Index steps, const std::vector<double>& dev_scores = {}) const;
};

}  // namespace heed::optim
