#include <algorithm>
#include <cmath>
#include <heed/core/error.hpp>
#include <heed/optim/schedule.hpp>
#include <numbers>

namespace heed::optim {

float Schedule::factor(Index step, Index steps) const {
  if (step < 0 || step >= steps) throw Error("schedule: step {} is outside a run of {}", step, steps);
  if (std::isnan(warmup) || warmup < 0 || warmup > 1) {
    throw Error("schedule: warmup is a share of the run, from 0 to 1, not {}", warmup);
  }
  if (warmup_steps < 0) throw Error("schedule: warmup_steps is negative ({})", warmup_steps);

  const auto now = static_cast<double>(step);
  const auto end = static_cast<double>(steps);
  const double warm = std::max(std::round(warmup * end), static_cast<double>(warmup_steps));
  if (now < warm) return static_cast<float>((now + 1) / warm);

  const double done = (now - warm) / (end - warm);
  switch (decay) {
    case Decay::linear:
      return static_cast<float>(1 - done);
    case Decay::cosine:
      return static_cast<float>((1 + std::cos(std::numbers::pi * done)) / 2);
    case Decay::inverse_sqrt:
      return static_cast<float>(std::sqrt(std::max(warm, 1.0) / (now + 1)));
    case Decay::constant:
      break;
  }
  return 1;
}

}  // namespace heed::optim
