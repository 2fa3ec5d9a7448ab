#include <array>
#include <heed/autograd/detail/linear_part.hpp>
#include <heed/autograd/detail/op_support.hpp>
#include <heed/autograd/detail/variable.hpp>
#include <heed/autograd/ops.hpp>
#include <heed/core/detail/storage.hpp>
#include <heed/core/kernels/gemm.hpp>
#include <heed/core/kernels/rows.hpp>

namespace heed {
namespace {

/// Returns the shape of the result.
Shape check_linear(const Tensor& x, const Tensor& weight, const Tensor& bias, const Tensor& residual) {
  detail::require_present("linear", {&x});
  detail::require_matrix("linear", "weight", weight);
  if (x.rank() == 0 || x.shape()[-1] != weight.shape()[1]) {
    throw Error("linear: input {} does not fit weight {}: the widths differ", x.shape().str(),
                weight.shape().str());
  }
  if (bias.defined() && bias.shape() != Shape{weight.shape()[0]}) {
    throw Error("linear: bias {} does not fit weight {}", bias.shape().str(), weight.shape().str());
  }
  const Shape result = x.shape().with(-1, weight.shape()[0]);
  if (residual.defined() && residual.shape() != result) {
    throw Error("linear: residual {} does not fit the result {}", residual.shape().str(), result.str());
  }
  return result;
}

kernels::Matrix as_rows(const Tensor& x) {
  const auto around = detail::around_axis("linear", x, -1);
  return kernels::Matrix::dense(x.data(), around.outer, around.size);
}

/// Caches the packed form of a weight that is not being trained: for a short text, packing doubles the cost.
std::shared_ptr<const kernels::PackedMatrix> pack_weight(const Tensor& weight, Precision precision) {
  const auto pack = [&] {
    const auto kernel = kernels::kernel_for(precision);
    return precision == Precision::int8
               ? std::make_shared<const kernels::PackedMatrix>(*kernels::int8_matrix_of(weight), *kernel)
               : std::make_shared<const kernels::PackedMatrix>(as_rows(weight).transposed(), kernel);
  };
  const auto& variable = detail::TensorAccess::variable(weight);
  if (variable == nullptr || !variable->is_parameter()) return pack();
  detail::Storage& storage = detail::TensorAccess::storage(weight);
  const std::scoped_lock lock(storage.packed_mutex);
  if (storage.packed != nullptr && storage.packed->precision() == precision) return storage.packed;
  if (is_recorded({weight}) || (storage.is_exposed && precision != Precision::int8)) return pack();
  storage.packed = pack();
  return storage.packed;
}

std::optional<kernels::Unary> function_of(Activation activation) {
  using kernels::Unary;
  constexpr std::array functions{Unary::relu, Unary::gelu, Unary::silu, Unary::gelu_tanh};
  if (activation == Activation::none) return std::nullopt;
  return functions.at(static_cast<std::size_t>(activation) - 1);
}

struct LinearBackward {
  Tensor x;
  Tensor weight;
  Tensor derivatives;
  kernels::DropoutMask mask;
  Precision precision;

  /// The gradient of x·weightᵀ + bias. The bias gets its column sums in the same pass.
  Tensor product_gradient(Backward& pass) {
    const Tensor& dy = pass.gradient();
    const Index rows = as_rows(dy).rows;
    const Index width = weight.shape()[0];
    Tensor dz = derivatives.defined() || mask.rate == 0 ? derivatives : Tensor::empty(dy.shape());
    float* out = dz.mutable_data();
    if (!dz.defined()) dz = dy;  // nothing follows the product, so nothing is written
    const Index grain = std::max<Index>(8, detail::row_grain(width));
    Tensor partial = Tensor::empty({kernels::ceil_divide(rows, grain), width});
    float* sums = pass.wants(2) ? partial.mutable_data() : nullptr;

    parallel_for(rows, grain, [&](Index begin, Index end) {
      const Index first = begin * width;
      const Index count = (end - begin) * width;
      const float* from = dy.data() + first;
      if (derivatives.defined()) {
        kernels::binary(kernels::Binary::multiply, {from}, {out + first}, out + first, count);
        from = out + first;
      }
      if (mask.rate > 0) kernels::dropout(mask, first, from, out + first, count);
      if (sums != nullptr)
        kernels::sum_rows(dz.data() + first, end - begin, width, sums + (begin / grain * width), width);
    });
    if (sums != nullptr) pass.add(2, detail::column_sums(partial));
    return dz;
  }

  void operator()(Backward& pass) {
    const Tensor dz = product_gradient(pass);
    const Index in = weight.shape()[1];
    const auto multiply = [&](const auto&... operands) {
      kernels::gemm(operands..., kernels::kernel_for(precision));
    };
    if (pass.wants(0)) multiply(as_rows(dz), as_rows(weight), detail::destination(pass, 0, x.shape(), in));
    if (pass.wants(1))
      multiply(as_rows(dz).transposed(), as_rows(x), detail::destination(pass, 1, weight.shape(), in));
    pass.add(3, pass.gradient());
  }
};

}  // namespace

Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias, const LinearOptions& options) {
  Tensor y = Tensor::empty(
      detail::naming_layer(weight, [&] { return check_linear(x, weight, bias, options.residual); }));
  const std::vector inputs{x, weight, bias, options.residual};
  LinearBackward rule{
      .x = x,
      .weight = weight,
      .mask = detail::draw_dropout("linear", detail::is_of_other_model(weight) ? 0 : options.dropout),
      .precision = weight.precision()};
  // The int8 product rounds its inputs too coarsely for gradients.
  if (rule.precision == Precision::int8 && is_recorded(inputs)) rule.precision = Precision::float32;
  if (options.activation != Activation::none && is_recorded(inputs))
    rule.derivatives = Tensor::empty(y.shape());

  float* out = y.mutable_data();
  const Index width = weight.shape()[0];
  const kernels::Epilogue epilogue{out,
                                   width,
                                   bias.data(),
                                   function_of(options.activation),
                                   rule.derivatives.mutable_data(),
                                   rule.mask,
                                   options.residual.data()};
  kernels::gemm(as_rows(x), *pack_weight(weight, rule.precision), {out, width}, std::cref(epilogue));
  return record("linear", y, inputs, std::move(rule));
}

Tensor detail::linear_part(const Tensor& x, const Tensor& weight, const Tensor& bias, Index begin,
                           Index end) {
  const Shape whole = check_linear(x, weight, bias, {});
  if (is_recorded({x, weight, bias}))
    return linear(x, slice(weight, 0, begin, end), slice(bias, 0, begin, end));
  const auto packed = pack_weight(weight, weight.precision());
  if (begin % packed->tile().columns != 0) return slice(linear(x, weight, bias), -1, begin, end);
  Tensor y = Tensor::empty(whole.with(-1, end - begin));
  float* out = y.mutable_data();
  const kernels::Epilogue epilogue{.y = out, .width = end - begin, .bias = bias.data() + begin};
  kernels::gemm(as_rows(x), packed->some_columns(begin, end - begin), {out, end - begin},
                std::cref(epilogue));
  return y;
}

}  // namespace heed
