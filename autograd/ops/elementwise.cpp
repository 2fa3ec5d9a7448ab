#include <heed/autograd/detail/op_support.hpp>
#include <heed/autograd/ops.hpp>

namespace heed {
namespace {

using kernels::Unary;

/// The kernel gives the derivative along with the value, as the two share most of their work.
Tensor map_elements(const char* op, Unary function, const Tensor& x, float exponent = 0) {
  detail::require_present(op, {&x});
  Tensor y = Tensor::empty(x.shape());
  Tensor derivative = is_recorded({x}) ? Tensor::empty(x.shape()) : Tensor();
  float* values = y.mutable_data();
  float* derivatives = derivative.mutable_data();
  parallel_for(x.size(), detail::element_grain, [&](Index begin, Index end) {
    kernels::unary(function, exponent, x.data() + begin, values + begin,
                   derivatives != nullptr ? derivatives + begin : nullptr, end - begin);
  });
  return record(op, y, {x}, [derivative](Backward& pass) { pass.add(0, pass.gradient() * derivative); });
}

Tensor masked(const Tensor& x, kernels::DropoutMask mask) {
  Tensor y = Tensor::empty(x.shape());
  float* out = y.mutable_data();
  parallel_for(x.size(), detail::element_grain, [&](Index begin, Index end) {
    kernels::dropout(mask, begin, x.data() + begin, out + begin, end - begin);
  });
  return y;
}

}  // namespace

// clang-format off
Tensor exp(const Tensor& x) { return map_elements("exp", Unary::exp, x); }
Tensor log(const Tensor& x) { return map_elements("log", Unary::log, x); }
Tensor sqrt(const Tensor& x) { return map_elements("sqrt", Unary::sqrt, x); }
Tensor pow(const Tensor& x, float exponent) { return map_elements("pow", Unary::pow, x, exponent); }
Tensor tanh(const Tensor& x) { return map_elements("tanh", Unary::tanh, x); }
Tensor sigmoid(const Tensor& x) { return map_elements("sigmoid", Unary::sigmoid, x); }
Tensor relu(const Tensor& x) { return map_elements("relu", Unary::relu, x); }
Tensor gelu(const Tensor& x) { return map_elements("gelu", Unary::gelu, x); }
Tensor silu(const Tensor& x) { return map_elements("silu", Unary::silu, x); }
Tensor abs(const Tensor& x) { return map_elements("abs", Unary::abs, x); }
Tensor sign(const Tensor& x) { return map_elements("sign", Unary::sign, x); }
Tensor sin(const Tensor& x) { return map_elements("sin", Unary::sin, x); }
Tensor cos(const Tensor& x) { return map_elements("cos", Unary::cos, x); }
template <class> Tensor softplus(const Tensor& x) { return map_elements("softplus", Unary::softplus, x); }
template Tensor softplus<void>(const Tensor& x);
// clang-format on

Tensor clamp(const Tensor& x, float low, float high) {
  detail::require_present("clamp", {&x});
  if (!(low <= high)) throw Error("clamp: the low end {} is not at most the high end {}", low, high);
  Tensor y = Tensor::empty(x.shape());
  std::ranges::transform(x.values(), y.mutable_data(),
                         [=](float value) { return std::clamp(value, low, high); });
  return record("clamp", y, {x},
                [x, y](Backward& pass) { pass.add(0, where(x - y, Tensor::scalar(0), pass.gradient())); });
}

Tensor dropout(const Tensor& x, float rate) {
  detail::require_present("dropout", {&x});
  const auto mask = detail::draw_dropout("dropout", rate);
  if (mask.rate == 0) return x;
  return record("dropout", masked(x, mask), {x},
                [mask](Backward& pass) { pass.add(0, masked(pass.gradient(), mask)); });
}

}  // namespace heed
