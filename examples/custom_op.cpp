// Adds an op to Heed from outside, checks its gradient, and trains through it.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <heed/heed.hpp>

using namespace heed;

namespace {

/// log(1 + eˣ), a smooth ReLU. Composed from `log` and `exp` it would overflow from x = 89 on.
/// Heed has this op too; a script's own is preferred.
Tensor softplus(const Tensor& x) {
  Tensor y = Tensor::empty(x.shape());
  std::ranges::transform(x.values(), y.mutable_data(), [](float value) {
    return std::max(value, 0.0F) + std::log1p(std::exp(-std::abs(value)));
  });
  // The rule turns the gradient of the result into that of each input. It may use any op.
  return record("softplus", y, {x},
                [x](Backward& backward) { backward.add(0, backward.gradient() * sigmoid(x)); });
}

}  // namespace

int main() {
  const Tensor points({5}, {-4, -0.5F, 0, 2, 100});
  const GradientCheck check =
      check_gradients([](const auto& inputs) { return softplus(inputs[0]); }, {points});
  if (!check) {
    fmt::print(stderr, "the rule is wrong: {}\n", check.message);
    return 1;
  }
  fmt::print("the rule agrees with finite differences to {:.1e}\n", check.worst_error);

  // Solve softplus(x) = 3 by gradient descent.
  Parameters parameters;
  const Tensor x = parameters.root().parameter("x", {}, init::constant(0));
  optim::Sgd sgd(parameters, {.learning_rate = 0.3F});
  for (int step = 0; step < 50; ++step) {
    Tape tape(parameters);
    tape.backward(squared_error(softplus(x), Tensor::scalar(3)));
    sgd.step();
  }
  const float exact = std::log(std::expm1(3.0F));
  fmt::print("softplus(x) = 3 at x = {:.4f}; log(e³ − 1) is {:.4f}\n", x.item(), exact);
  return std::abs(x.item() - exact) < 1e-3F ? 0 : 1;
}
