// The smallest whole training script: two layers learn exclusive or, which no single layer can.
#include <fmt/core.h>

#include <heed/heed.hpp>

using namespace heed;

int main() {
  const Tensor inputs({4, 2}, {0, 0, 0, 1, 1, 0, 1, 1});
  const Ids labels{0, 1, 1, 0};

  Parameters parameters({.seed = 1});
  const nn::Linear hidden(parameters.root() / "hidden", 2, 8);
  const nn::Linear output(parameters.root() / "output", 8, 2);
  const auto model = [&](const Tensor& x) { return output(tanh(hidden(x))); };

  optim::Adam adam(parameters, {.learning_rate = 0.05F});
  for (int step = 0; step <= 100; ++step) {
    Tape tape(parameters);  // records every op until the end of this block
    const Tensor loss = cross_entropy(model(inputs), labels);
    tape.backward(loss);
    adam.step();
    if (step % 20 == 0) fmt::print("step {:3}  loss {:.4f}\n", step, loss.item());
  }

  // With no tape, the model just predicts.
  const Ids answers = argmax(model(inputs));
  for (Index row = 0; row < answers.size(); ++row) {
    fmt::print("{} xor {} = {}\n", inputs.at({row, 0}), inputs.at({row, 1}), answers[row]);
  }
  return answers == labels ? 0 : 1;
}
