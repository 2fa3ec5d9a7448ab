#include <heed/autograd/detail/op_support.hpp>
#include <heed/autograd/ops.hpp>
#include <heed/core/kernels/rows.hpp>

namespace heed {
namespace {

Tensor softmax_rows(const char* op, const Tensor& x, bool as_logarithm) {
  const auto around = detail::around_axis(op, x, -1);
  const Index width = around.size;
  Tensor y = Tensor::empty(x.shape());
  float* out = y.mutable_data();
  detail::for_each_row(width == 0 ? 0 : around.outer, width, [&](Index row) {
    const float* from = x.data() + (row * width);
    float* to = out + (row * width);
    const float normaliser = kernels::softmax(from, to, width);
    if (as_logarithm) kernels::binary(kernels::Binary::subtract, {from}, {&normaliser, true}, to, width);
  });
  return y;
}

}  // namespace

Tensor softmax(const Tensor& x) {
  const Tensor y = softmax_rows("softmax", x, false);
  return record("softmax", y, {x}, [y](Backward& pass) {
    pass.add(0, y * (pass.gradient() - sum(pass.gradient() * y, -1, KeepAxis::yes)));
  });
}

Tensor log_softmax(const Tensor& x) {
  const Tensor y = softmax_rows("log_softmax", x, true);
  return record("log_softmax", y, {x}, [y](Backward& pass) {
    pass.add(0, pass.gradient() - (exp(y) * sum(pass.gradient(), -1, KeepAxis::yes)));
  });
}

Tensor layer_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, float epsilon) {
  detail::require_present("layer_norm", {&weight, &bias});
  const auto around = detail::around_axis("layer_norm", x, -1);
  const Index rows = around.outer;
  const Index width = around.size;
  if (weight.shape() != Shape{width} || bias.shape() != Shape{width}) {
    throw Error("layer_norm: input {} does not fit weight {} and bias {}", x.shape().str(),
                weight.shape().str(), bias.shape().str());
  }

  Tensor y = Tensor::empty(x.shape());
  float* out = y.mutable_data();
  std::vector<kernels::RowMoments> moments(rows);
  detail::for_each_row(rows, width, [&](Index row) {
    moments[row] = kernels::layer_norm(x.data() + (row * width), weight.data(), bias.data(), epsilon,
                                       out + (row * width), width);
  });

  return record("layer_norm", y, {x, weight, bias}, [=, moments = std::move(moments)](Backward& pass) {
    const kernels::Output dx =
        pass.wants(0) ? detail::destination(pass, 0, x.shape(), width) : kernels::Output{};
    const Index grain = std::max<Index>(8, detail::row_grain(width));
    Tensor partial =
        Tensor::empty({kernels::ceil_divide(rows, grain), 2 * width});  // of the weight, then the bias
    float* sums = partial.mutable_data();
    parallel_for(rows, grain, [&](Index begin, Index end) {
      float* own = sums + (begin / grain * 2 * width);
      std::fill_n(own, 2 * width, 0.0F);
      for (Index row = begin; row < end; ++row) {
        kernels::layer_norm_backward(x.data() + (row * width), moments[row], weight.data(),
                                     pass.gradient().data() + (row * width),
                                     {dx.row(row), dx.accumulate, own, own + width}, width);
      }
    });
    const Tensor both = detail::column_sums(sums, partial.shape()[0], 2 * width);
    pass.add(1, slice(both, 0, 0, width));
    pass.add(2, slice(both, 0, width, 2 * width));
  });
}

}  // namespace heed
