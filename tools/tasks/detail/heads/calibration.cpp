#include <heed/tasks/detail/heads/calibration.hpp>
#include <heed/tasks/detail/heads/probabilities.hpp>
#include <utility>

namespace heed::tasks::detail {
namespace {

/// The negative log-likelihood at some factors, with its gradient and Hessian. It is convex.
struct Misfit {
  double value = 0;
  Factors slope{};
  std::array<Factors, 2> curvature{};

  /// As Platt does, `doubt` each label a little: a dev set without a mistake would ask for infinite factors.
  void add(const CalibrationRow& row, const Factors& factors, double doubt) {
    const auto& [first, second] = row.logits;
    std::vector<float> sum(first.size());
    for (std::size_t k = 0; k < sum.size(); ++k) {
      sum[k] = static_cast<float>((factors[0] * first[k]) + (factors[1] * second[k]));
    }
    const std::vector<double> shares = probabilities(sum);
    const auto best = std::ranges::max_element(sum) - sum.begin();
    value += sum[best] - std::log(shares[best]);  // the log of the softmax's denominator

    Factors mean{};
    for (std::size_t k = 0; k < sum.size(); ++k) {
      const double target =
          (doubt / static_cast<double>(sum.size())) + (std::cmp_equal(k, row.label) ? 1 - doubt : 0);
      value -= target * sum[k];
      for (const int i : {0, 1}) {
        mean[i] += shares[k] * row.logits[i][k];
        slope[i] += (shares[k] - target) * row.logits[i][k];
        for (const int j : {0, 1}) curvature[i][j] += shares[k] * row.logits[i][k] * row.logits[j][k];
      }
    }
    for (const int i : {0, 1}) {
      for (const int j : {0, 1}) curvature[i][j] -= mean[i] * mean[j];
    }
  }

  /// A gamma prior whose mode is `usual`.
  void add_prior(const Factors& factors, const Factors& usual, double weight) {
    for (const int i : {0, 1}) {
      value += weight * ((factors[i] / usual[i]) - std::log(factors[i]));
      slope[i] += weight * ((1 / usual[i]) - (1 / factors[i]));
      curvature[i][i] += weight / (factors[i] * factors[i]);
    }
  }

  Factors newton_step() const {
    const auto& h = curvature;
    const double determinant = (h[0][0] * h[1][1]) - (h[0][1] * h[1][0]);
    return {((h[0][1] * slope[1]) - (h[1][1] * slope[0])) / determinant,
            ((h[1][0] * slope[0]) - (h[0][0] * slope[1])) / determinant};
  }
};

}  // namespace

Factors calibrate(const std::vector<CalibrationRow>& rows, const Factors& usual, double weight,
                  const OnProgress& progress) {
  const auto misfit_at = [&](const Factors& factors) {
    Misfit misfit;
    for (const CalibrationRow& row : rows) misfit.add(row, factors, 1 / static_cast<double>(rows.size() + 1));
    misfit.add_prior(factors, usual, weight);
    progress(1);
    return misfit;
  };

  // Newton's method. A step that would not help, or would take away most of a factor, is halved.
  Factors factors = usual;
  Misfit misfit = misfit_at(factors);
  Factors step = misfit.newton_step();
  const auto moves = [&](int i) { return std::abs(step[i]) > 1e-4 * factors[i]; };
  for (int tries = 1; tries < most_calibration_steps && (moves(0) || moves(1)); ++tries) {
    const Factors next{factors[0] + step[0], factors[1] + step[1]};
    const bool is_allowed = next[0] > factors[0] / 10 && next[1] > factors[1] / 10;
    if (const Misfit there = is_allowed ? misfit_at(next) : misfit; there.value < misfit.value) {
      factors = next;
      misfit = there;
      step = misfit.newton_step();
    } else {
      step = {step[0] / 2, step[1] / 2};
    }
  }
  return factors;
}

}  // namespace heed::tasks::detail
