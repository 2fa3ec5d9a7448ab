// Prints the peak memory and the time of training steps on one long text: `checkpointing_memory on|off`.
#include <sys/resource.h>

#include <chrono>
#include <heed/heed.hpp>

using namespace heed;

int main(int argc, char** argv) {
  constexpr Index tokens = 4096;
  constexpr Index width = 256;
  const bool is_on = argc > 1 && std::string_view(argv[1]) == "on";
  Parameters parameters;
  const nn::Encoder encoder(
      parameters.root(),
      {.width = width, .layers = 12, .window = 256, .rotary = true, .gradient_checkpointing = is_on});
  optim::Adam adam(parameters);
  const Tensor x = Random(1).normal({tokens, width});
  for (int step = 1; step <= 3; ++step) {
    const auto start = std::chrono::steady_clock::now();
    Tape tape(parameters);
    const Tensor loss = squared_error(encoder(x, {tokens}), x);
    tape.backward(loss);
    adam.step();
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    fmt::print("step {}: loss {}, {:.2f} s, peak {} MiB\n", step, loss.item(), time.count(),
               usage.ru_maxrss / 1024);
  }
}
