#include <heed/autograd/detail/op_support.hpp>
#include <heed/autograd/ops.hpp>
#include <heed/core/kernels/gemm.hpp>

namespace heed {
namespace {

/// The matrices along a tensor's leading axes. A tensor with none gives its one matrix for every item.
struct MatrixStack {
  kernels::Matrix first;
  Index step;

  explicit MatrixStack(const Tensor& x)
      : first(kernels::Matrix::dense(x.data(), x.shape()[-2], x.shape()[-1])),
        step(x.rank() > 2 ? first.rows * first.columns : 0) {}

  MatrixStack transposed() const {
    MatrixStack result = *this;
    result.first = first.transposed();
    return result;
  }
  kernels::Matrix operator[](Index item) const {
    kernels::Matrix matrix = first;
    matrix.data += item * step;
    return matrix;
  }
};

/// The product of each pair, in a tensor of the given shape. If that has no leading axes, their sum.
Tensor multiply_stacks(const MatrixStack& a, const MatrixStack& b, Index items, const Shape& shape) {
  Tensor y = items == 0 ? Tensor::zeros(shape) : Tensor::empty(shape);
  float* out = y.mutable_data();
  const bool summed = shape.rank() == 2;
  const Index size = shape[-2] * shape[-1];
  const auto multiply_items = [&](Index begin, Index end) {
    for (Index item = begin; item < end; ++item) {
      kernels::gemm(a[item], b[item], {out + (summed ? 0 : item * size), shape[-1], summed && item > 0});
    }
  };
  // Many products are split among the threads by item. With few, each product is split by tiles.
  parallel_for(items, summed || items < 8 ? items + 1 : 1, multiply_items);
  return y;
}

}  // namespace

Tensor matmul(const Tensor& a, const Tensor& b) {
  detail::require_present("matmul", {&a, &b});
  const auto misfit = [&](const char* why) {
    return Error("matmul: {} does not fit {}: {}", a.shape().str(), b.shape().str(), why);
  };
  if (a.rank() < 2 || b.rank() < 2) throw misfit("each needs at least two axes");
  if (a.shape()[-1] != b.shape()[-2]) throw misfit("the inner sizes differ");
  if (a.rank() > 2 && b.rank() > 2 &&
      !std::equal(a.shape().begin(), a.shape().end() - 2, b.shape().begin(), b.shape().end() - 2)) {
    throw misfit("the leading axes differ");
  }
  const Shape shape = (a.rank() > 2 ? a : b).shape().with(-2, a.shape()[-2]).with(-1, b.shape()[-1]);
  const Index items = shape.with(-2, 1).with(-1, 1).size();

  const Tensor y = multiply_stacks(MatrixStack(a), MatrixStack(b), items, shape);
  return record("matmul", y, {a, b}, [a, b, items](Backward& pass) {
    const MatrixStack dy(pass.gradient());
    if (pass.wants(0)) pass.add(0, multiply_stacks(dy, MatrixStack(b).transposed(), items, a.shape()));
    if (pass.wants(1)) pass.add(1, multiply_stacks(MatrixStack(a).transposed(), dy, items, b.shape()));
  });
}

}  // namespace heed
