// An optimiser of your own is one function, from a gradient to a direction. This one is Lion (Chen et al.,
// 2023). Under optim::train it gets schedules, early stopping, resuming and MPI, as Adam does.
#include <heed/heed.hpp>
using namespace heed;

/// Every weight moves by the learning rate, the way that a blend of its gradient and its momentum points.
Tensor lion(const optim::Update& update) {
  const float beta1 = update.options.beta1;
  const float beta2 = update.options.beta2;
  Tensor& momentum = update.state("momentum");  // zeros at first; saved with the run
  Tensor direction = sign((beta1 * momentum) + ((1 - beta1) * update.gradient));
  momentum = (beta2 * momentum) + ((1 - beta2) * update.gradient);
  return direction;
}

/// Random points on a sine wave.
struct Wave {
  struct Batch {
    Tensor x, y;
    Index tokens() const { return x.shape()[0]; }
  };
  Index count(Index /*epoch*/) const { return 100; }
  Batch batch(Index epoch, Index i, int /*rank*/, int /*ranks*/) const {
    const Tensor x = Random(1).fork(epoch).fork(i).uniform({64, 1}, -3, 3);
    return {x, sin(2 * x)};
  }
  std::uint64_t fingerprint() const { return 1; }
};

int main() try {
  Parameters parameters({.seed = 1});
  const nn::Linear hidden(parameters.root() / "hidden", 1, 32);
  const nn::Linear output(parameters.root() / "output", 32, 1);
  optim::Optimizer optimizer(parameters, "lion", lion, {.learning_rate = 0.02F, .beta2 = 0.99F});

  const auto loss = [&](const Wave::Batch& batch) {
    return squared_error(output(tanh(hidden(batch.x))), batch.y);
  };
  const auto dev_error = [&] { return loss(Wave().batch(1000, 0, 0, 1)).item(); };
  optim::train(optimizer, Wave(), loss,
               {.epochs = 10,
                .schedule = {.decay = optim::Decay::cosine},
                .dev_score = [&] { return -dev_error(); },
                .out = "example-own-optimizer.h5",
                .resume = true,
                .overwrite = true});
  fmt::print("example-own-optimizer.h5: mean squared error {:.4f}\n", dev_error());
  return dev_error() < 0.01F ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
