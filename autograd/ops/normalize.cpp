#include <heed/autograd/detail/op_support.hpp>
#include <heed/autograd/ops.hpp>
#include <heed/core/kernels/rows.hpp>
#include <limits>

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

/// Layer norm, or without a bias RMS norm, which does not subtract the mean.
Tensor norm_rows(const char* op, const Tensor& x, const Tensor& weight, const Tensor& bias, float epsilon) {
  const auto around = detail::around_axis(op, x, -1);
  const Index rows = around.outer;
  const Index width = around.size;
  if (weight.shape() != Shape{width} || (bias.defined() && bias.shape() != Shape{width})) {
    throw Error("{}: input {} does not fit weight {}{}{}", op, x.shape().str(), weight.shape().str(),
                bias.defined() ? " and bias " + bias.shape().str() : "", detail::in_layer(weight));
  }

  Tensor y = Tensor::empty(x.shape());
  float* out = y.mutable_data();
  std::vector<kernels::RowMoments> moments(rows);
  parallel_for(rows, detail::row_grain(width), [&](Index begin, Index end) {
    kernels::layer_norm(kernels::Matrix::dense(x.data() + (begin * width), end - begin, width), weight.data(),
                        bias.data(), epsilon, out + (begin * width), moments.data() + begin);
  });

  return record(op, y, {x, weight, bias}, [=, moments = std::move(moments)](Backward& pass) {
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
        kernels::layer_norm_backward(
            x.data() + (row * width), moments[row], weight.data(), pass.gradient().data() + (row * width),
            {dx.row(row), dx.accumulate, own, bias.defined() ? own + width : nullptr}, width);
      }
    });
    const Tensor both = detail::column_sums(partial);
    pass.add(1, slice(both, 0, 0, width));
    pass.add(2, slice(both, 0, width, 2 * width));
  });
}

}  // namespace

Tensor softmax(const Tensor& x) {
  const Tensor y = softmax_rows("softmax", x, false);
  return record("softmax", y, {x}, [y](Backward& pass) {
    pass.add(0, y * (pass.gradient() - sum(pass.gradient() * y, -1, KeepAxis::yes)));
  });
}

Tensor softmax(const Tensor& x, const Lengths& lengths) {
  detail::require_sequences("softmax", x, lengths);
  const auto of_sequence = [lengths](const Tensor& rows, Pooling pooling) {
    return spread(pool(rows, lengths, pooling), lengths);
  };
  const Tensor powers = exp(detach(x) - of_sequence(detach(x), Pooling::max));
  const Tensor y = powers / of_sequence(powers, Pooling::sum);
  return record("softmax", y, {x}, [y, of_sequence](Backward& pass) {
    pass.add(0, y * (pass.gradient() - of_sequence(pass.gradient() * y, Pooling::sum)));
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
  return norm_rows("layer_norm", x, weight, bias, epsilon);
}

Tensor rms_norm(const Tensor& x, const Tensor& weight, float epsilon) {
  detail::require_present("rms_norm", {&weight});
  return norm_rows("rms_norm", x, weight, {}, epsilon);
}

Tensor normalize(const Tensor& x) {
  detail::around_axis("normalize", x, -1);
  const Tensor values = detach(x);
  const Tensor lengths =
      clamp(sqrt(sum(values * values, -1, KeepAxis::yes)), 1e-12F, std::numeric_limits<float>::infinity());
  const Tensor y = values / lengths;
  return record("normalize", y, {x}, [y, lengths](Backward& pass) {
    pass.add(0, (pass.gradient() - (y * sum(pass.gradient() * y, -1, KeepAxis::yes))) / lengths);
  });
}

}  // namespace heed
