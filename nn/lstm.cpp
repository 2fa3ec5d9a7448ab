#include <cmath>
#include <heed/autograd/detail/op_support.hpp>
#include <heed/autograd/detail/recurrence.hpp>
#include <heed/nn/lstm.hpp>

namespace heed::nn {
namespace {

Index gates_of(Index hidden, const LstmOptions& options) {
  if (hidden < 1) throw Error("Lstm: its state cannot have a width of {}", hidden);
  return (options.bidirectional ? 8 : 4) * hidden;
}

}  // namespace

Lstm::Lstm(const Scope& scope, Index in, Index hidden, const LstmOptions& options)
    : input(scope / "input", in, gates_of(hidden, options)),
      recurrent(scope.parameter("recurrent", {gates_of(hidden, options), hidden},
                                init::uniform(1 / std::sqrt(static_cast<float>(hidden))))) {}

Tensor Lstm::operator()(const Tensor& x, const Lengths& lengths) const {
  return heed::detail::naming_layer(recurrent, [&] {
    heed::detail::require_sequences("lstm", x, lengths);
    return heed::detail::lstm_recurrence(input(x), recurrent, lengths);
  });
}

}  // namespace heed::nn
