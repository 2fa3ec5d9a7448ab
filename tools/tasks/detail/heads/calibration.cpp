#include <heed/tasks/detail/heads/calibration.hpp>
#include <heed/tasks/detail/heads/probabilities.hpp>

namespace heed::tasks::detail {
namespace {

/// The negative log-likelihood at some factors, with its gradient and Hessian. It is convex.
struct Objective {
  double value = 0;
  Factors gradient{};
  std::array<Factors, 2> hessian{};

  /// Labels are smoothed, as by Platt (1999), or a dev set without a mistake would need infinite factors.
  void add(const CalibrationRow& row, const Factors& factors, double smoothing) {
    const auto& [first, second] = row.logits;
    std::vector<float> sum = row.offsets;
    sum.resize(first.size());
    for (std::size_t k = 0; k < sum.size(); ++k) {
      sum[k] += static_cast<float>((factors[0] * first[k]) + (factors[1] * second[k]));
    }
    const std::vector<double> predicted = probabilities(sum);
    const auto best = std::ranges::max_element(sum) - sum.begin();
    value += sum[best] - std::log(predicted[best]);  // the log of the softmax's denominator

    Factors mean{};
    for (std::size_t k = 0; k < sum.size(); ++k) {
      const double target =
          (smoothing / static_cast<double>(sum.size())) + (std::cmp_equal(k, row.label) ? 1 - smoothing : 0);
      value -= target * sum[k];
      for (const int i : {0, 1}) {
        mean[i] += predicted[k] * row.logits[i][k];
        gradient[i] += (predicted[k] - target) * row.logits[i][k];
        for (const int j : {0, 1}) hessian[i][j] += predicted[k] * row.logits[i][k] * row.logits[j][k];
      }
    }
    for (const int i : {0, 1}) {
      for (const int j : {0, 1}) hessian[i][j] -= mean[i] * mean[j];
    }
  }

  /// A gamma prior whose mode is `prior`.
  void add_prior(const Factors& factors, const Factors& prior, double weight) {
    for (const int i : {0, 1}) {
      value += weight * ((factors[i] / prior[i]) - std::log(factors[i]));
      gradient[i] += weight * ((1 / prior[i]) - (1 / factors[i]));
      hessian[i][i] += weight / (factors[i] * factors[i]);
    }
  }

  Factors newton_step() const {
    const auto& h = hessian;
    const double determinant = (h[0][0] * h[1][1]) - (h[0][1] * h[1][0]);
    return {((h[0][1] * gradient[1]) - (h[1][1] * gradient[0])) / determinant,
            ((h[1][0] * gradient[0]) - (h[0][0] * gradient[1])) / determinant};
  }
};

}  // namespace

Factors calibrate(const std::vector<CalibrationRow>& rows, const Factors& prior, double weight,
                  const OnProgress& progress) {
  const auto objective_at = [&](const Factors& factors) {
    Objective objective;
    for (const CalibrationRow& row : rows)
      objective.add(row, factors, 1 / static_cast<double>(rows.size() + 1));
    objective.add_prior(factors, prior, weight);
    progress(1);
    return objective;
  };

  // Newton's method. A step that would not help, or would take away most of a factor, is halved.
  Factors factors = prior;
  Objective objective = objective_at(factors);
  Factors step = objective.newton_step();
  const auto moves = [&](int i) { return std::abs(step[i]) > 1e-4 * factors[i]; };
  for (int tries = 1; tries < most_calibration_steps && (moves(0) || moves(1)); ++tries) {
    const Factors next{factors[0] + step[0], factors[1] + step[1]};
    const bool is_allowed = next[0] > factors[0] / 10 && next[1] > factors[1] / 10;
    if (const Objective there = is_allowed ? objective_at(next) : objective; there.value < objective.value) {
      factors = next;
      objective = there;
      step = objective.newton_step();
    } else {
      step = {step[0] / 2, step[1] / 2};
    }
  }
  return factors;
}

double fit_temperature(std::vector<CalibrationRow> rows) {
  for (CalibrationRow& row : rows) row.logits[1].assign(row.logits[0].size(), 0);
  return std::clamp(1 / calibrate(rows, {1, 1}, 3, no_progress)[0], 0.05, 20.0);
}

}  // namespace heed::tasks::detail
