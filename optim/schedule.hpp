#pragma once

#include <heed/core/shape.hpp>

namespace heed::optim {

/// How the learning rate falls after the warm-up. Linear and cosine head for 0 at the end of the run.
enum class Decay { constant, linear, cosine, inverse_sqrt };

/// A linear warm-up, then a decay.
struct Schedule {
  Decay decay = Decay::constant;
  /// The warm-up, as a fraction of the run and in steps. The longer of the two applies.
  double warmup = 0;
  Index warmup_steps = 0;

  /// What to multiply the learning rate by, in (0, 1], for `step` (from 0) of a run of `steps`.
  /// Throws if the step is outside the run, `warmup` outside [0, 1], or `warmup_steps` negative.
  float factor(Index step, Index steps) const;
};

}  // namespace heed::optim
