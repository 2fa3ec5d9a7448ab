#include <algorithm>
#include <cmath>
#include <heed/autograd/gradient_check.hpp>
#include <heed/autograd/ops.hpp>
#include <heed/autograd/tape.hpp>
#include <heed/core/error.hpp>

namespace heed {

GradientCheck check_gradients(const std::function<Tensor(const std::vector<Tensor>&)>& function,
                              const std::vector<Tensor>& inputs, float step, float tolerance) {
  Parameters none;
  std::vector<Tensor> values;
  std::vector<Tensor> gradients;
  Tensor direction;  // projecting the result on a random direction tests all its elements at once
  {
    Tape tape(none, {.dropout = false});
    for (const Tensor& input : inputs) values.push_back(tape.watch(input.clone()));
    const Tensor result = function(values);
    direction = Random(1).uniform(result.shape(), 0.5F, 1.5F);
    tape.backward(with_loss_weight(sum(result * direction), 1));
    for (const Tensor& value : values) gradients.push_back(tape.gradient(value));
  }

  const Tape inner(none, {.dropout = false});  // hides any tape of the caller's
  const auto projection_with = [&](Tensor& input, Index element, float value) {
    input.mutable_data()[element] = value;
    const Tensor result = function(values);
    double projection = 0;
    for (Index i = 0; i < result.size(); ++i)
      projection += static_cast<double>(result.data()[i]) * direction.data()[i];
    return projection;
  };

  GradientCheck check(tolerance);
  for (std::size_t input = 0; input < values.size(); ++input) {
    for (Index element = 0; element < values[input].size(); ++element) {
      const float original = values[input].data()[element];
      const float above = original + step;
      const float below = original - step;
      const double difference =
          projection_with(values[input], element, above) - projection_with(values[input], element, below);
      values[input].mutable_data()[element] = original;

      const double numeric = difference / (above - below);
      const double analytic = gradients[input].data()[element];
      const double error =
          std::abs(analytic - numeric) / std::max({1.0, std::abs(analytic), std::abs(numeric)});
      if (error <= check.worst_error && !check.message.empty()) continue;
      check.worst_error = static_cast<float>(error);
      check.message = fmt::format("input {}, element {}: taped gradient {:.6g}, numeric {:.6g}", input,
                                  element, analytic, numeric);
      if (std::isnan(error)) return check;
    }
  }
  return check;
}

}  // namespace heed
