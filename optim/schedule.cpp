#include <algorithm>
#include <cmath>
#include <heed/core/error.hpp>
#include <heed/optim/schedule.hpp>
#include <limits>
#include <numbers>

namespace heed::optim {
namespace {

double warm_up_and_decay(const Schedule& schedule, double now, double end) {
  const double warm = std::max(std::round(schedule.warmup * end), static_cast<double>(schedule.warmup_steps));
  if (now < warm) return (now + 1) / warm;

  const double done = (now - warm) / (end - warm);
  switch (schedule.decay) {
    case Decay::linear:
      return 1 - done;
    case Decay::cosine:
      return (1 + std::cos(std::numbers::pi * done)) / 2;
    case Decay::inverse_sqrt:
      return std::sqrt(std::max(warm, 1.0) / (now + 1));
    case Decay::constant:
      break;
  }
  return 1;
}

double after_plateaus(const Schedule& schedule, const std::vector<double>& scores) {
  if (schedule.plateau_patience == 0) return 1;
  double factor = 1;
  double best = -std::numeric_limits<double>::infinity();
  Index waited = 0;
  for (const double score : scores) {
    waited = score > best ? 0 : waited + 1;
    best = std::max(best, score);
    if (waited < schedule.plateau_patience) continue;
    factor *= schedule.plateau_factor;
    waited = 0;
  }
  return factor;
}

}  // namespace

float Schedule::factor(Index step, Index steps, const std::vector<double>& dev_scores) const {
  if (step < 0 || step >= steps) throw Error("schedule: step {} is outside a run of {}", step, steps);
  if (std::isnan(warmup) || warmup < 0 || warmup > 1) {
    throw Error("schedule: warmup is a share of the run, from 0 to 1, not {}", warmup);
  }
  if (warmup_steps < 0) throw Error("schedule: warmup_steps is negative ({})", warmup_steps);
  if (plateau_patience < 0) throw Error("schedule: plateau_patience is negative ({})", plateau_patience);
  if (!(plateau_factor > 0 && plateau_factor < 1))
    throw Error("schedule: plateau_factor must be between 0 and 1, not {}", plateau_factor);
  const double own = function ? function(step, steps) : 1;
  if (!std::isfinite(own) || own < 0) throw Error("schedule: its function gives {} for step {}", own, step);

  return static_cast<float>(warm_up_and_decay(*this, static_cast<double>(step), static_cast<double>(steps)) *
                            own * after_plateaus(*this, dev_scores));
}

}  // namespace heed::optim
