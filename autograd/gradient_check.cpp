#include <algorithm>
#include <cmath>
#include <heed/autograd/gradient_check.hpp>
#include <heed/autograd/ops.hpp>
#include <heed/autograd/tape.hpp>
#include <heed/core/error.hpp>
#include <limits>

namespace heed {
namespace {

/// A unit vector in the space of one input: some of its elements, each with a component.
using Direction = std::vector<std::pair<Index, double>>;

/// The derivative along a direction.
struct Derivative {
  double taped;
  double numeric;
  double uncertainty;  // of the numeric one

  /// What the uncertainty does not explain, relative to the derivative or to `floor`. NaN stays NaN.
  double error(double floor) const {
    const double excess = std::abs(taped - numeric) - uncertainty;
    return excess <= 0 ? 0 : excess / std::max({std::abs(taped), std::abs(numeric), floor});
  }
};

/// Both gradients of `projection · function(inputs)`. A random projection tests all of the result at once.
class Comparison {
 public:
  Comparison(const std::function<Tensor(const std::vector<Tensor>&)>& function,
             const std::vector<Tensor>& inputs)
      : function_(function) {
    Parameters none;
    Tape tape(none, {.dropout = false});
    for (const Tensor& input : inputs) inputs_.push_back(tape.watch(input.clone()));
    const Tensor result = function(inputs_);
    projection_ = Random(1).uniform(result.shape(), 0.5F, 1.5F);
    tape.backward(with_loss_weight(sum(result * projection_), 1));
    for (const Tensor& input : inputs_) gradients_.push_back(tape.gradient(input));
  }

  std::span<const float> gradient(std::size_t input) const { return gradients_[input].values(); }

  /// By central differences, whose uncertainty is the rounding of the results.
  Derivative along(std::size_t input, const Direction& direction, double step) {
    Derivative derivative{};
    double distance = 0;  // between the two points as float32 has them
    for (const auto& [element, component] : direction) {
      const double value = inputs_[input].data()[element];
      const double moved = double{static_cast<float>(value + (step * component))} -
                           static_cast<float>(value - (step * component));
      distance += moved * component;
      derivative.taped += moved * gradient(input)[element];
    }
    const Tensor above = result_at(input, direction, step);
    const Tensor below = result_at(input, direction, -step);
    double changed_squares = 0;
    double largest = 0;
    for (Index i = 0; i < above.size(); ++i) {
      const double high = double{above.data()[i]} * projection_.data()[i];
      const double low = double{below.data()[i]} * projection_.data()[i];
      if (std::isfinite(high)) largest = std::max(largest, std::abs(high));
      if (high == low) continue;
      derivative.numeric += high - low;
      changed_squares += high * high;
    }
    const double size = changed_squares > 0 ? std::sqrt(changed_squares) : largest;
    return {derivative.taped / distance, derivative.numeric / distance,
            2 * std::numeric_limits<float>::epsilon() * size / distance};
  }

 private:
  Tensor result_at(std::size_t input, const Direction& direction, double step) {
    const NoTape predicting;
    std::vector<Tensor> moved = inputs_;
    moved[input] = inputs_[input].clone();
    float* values = moved[input].mutable_data();
    for (const auto& [element, component] : direction)
      values[element] = static_cast<float>(values[element] + (step * component));
    return function_(moved);
  }

  const std::function<Tensor(const std::vector<Tensor>&)>& function_;
  std::vector<Tensor> inputs_;
  std::vector<Tensor> gradients_;
  Tensor projection_;
};

}  // namespace

GradientCheck check_gradients(const std::function<Tensor(const std::vector<Tensor>&)>& function,
                              const std::vector<Tensor>& inputs, float step, float tolerance) {
  Comparison comparison(function, inputs);
  GradientCheck check(tolerance);
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    const std::span<const float> gradient = comparison.gradient(input);
    double squares = 0;
    for (const double value : gradient) squares += value * value;
    const double norm = std::sqrt(squares);
    const double floor =
        std::isfinite(norm) ? 0.01 * norm / std::sqrt(static_cast<double>(gradient.size())) : 0;

    const auto compare = [&](const Direction& direction, const std::string& name) {
      Derivative derivative = comparison.along(input, direction, step);
      if (derivative.error(floor) > tolerance) {
        // Curvature and noise show as a disagreement between step sizes. A wrong rule does not.
        const auto [low, high] =
            std::minmax({derivative.numeric, comparison.along(input, direction, step / 2).numeric,
                         comparison.along(input, direction, step / 4).numeric});
        derivative.uncertainty += 2 * (high - low);
      }
      const double error = derivative.error(floor);
      if (std::isnan(check.worst_error) || (error <= check.worst_error && !check.message.empty())) return;
      check.worst_error = static_cast<float>(error);
      check.message = fmt::format("input {}, {}: taped gradient {:.6g}, numeric {:.6g}", input, name,
                                  derivative.taped, derivative.numeric);
    };
    Direction uphill;
    uphill.reserve(gradient.size());
    for (Index element = 0; element < std::ssize(gradient); ++element) {
      compare({{element, 1}}, fmt::format("element {}", element));
      uphill.emplace_back(element, gradient[element] / norm);
    }
    // One element may move a mean over many by less than its rounding. All together move it furthest.
    if (norm > 0 && check) compare(uphill, "along its whole gradient");
  }
  return check;
}

}  // namespace heed
