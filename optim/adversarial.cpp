#include <heed/autograd/detail/op_support.hpp>
#include <heed/autograd/ops.hpp>
#include <heed/optim/adversarial.hpp>

namespace heed::optim {

Tensor adversarial(Parameters& parameters, const Tensor& x, const Lengths& lengths, float size,
                   const std::function<Tensor(const Tensor& x)>& loss) {
  if (!(size >= 0)) throw Error("adversarial: the size must be at least 0, not {}", size);
  heed::detail::require_sequences("adversarial", x, lengths);
  if (size == 0) return x;

  const Tensor gradient = [&] {
    Tape tape(parameters, {.dropout = false, .parameter_gradients = false});
    const Tensor watched = tape.watch(x);
    tape.backward(loss(watched));
    return tape.gradient(watched);
  }();
  const auto norms = [&](const Tensor& rows) {  // [sequences, 1]
    return sqrt(sum(pool(rows * rows, lengths, Pooling::sum), -1, KeepAxis::yes));
  };
  const Tensor scales = size * norms(detach(x)) / (norms(gradient) + 1e-18F);
  return x + (gradient * spread(scales, lengths));
}

}  // namespace heed::optim
