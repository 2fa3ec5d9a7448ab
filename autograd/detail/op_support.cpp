#include <heed/autograd/detail/op_support.hpp>
#include <heed/autograd/detail/variable.hpp>
#include <heed/core/detail/storage.hpp>
#include <heed/core/kernels/rows.hpp>

namespace heed::detail {

void require_present(const char* op, std::initializer_list<const Tensor*> tensors) {
  for (const Tensor* tensor : tensors) {
    if (!tensor->defined()) throw Error("{}: an input is absent (a Tensor that was never given values)", op);
  }
}

void require_matrix(const char* op, const char* name, const Tensor& tensor) {
  require_present(op, {&tensor});
  if (tensor.rank() != 2) throw Error("{}: {} {} must have two axes", op, name, tensor.shape().str());
}

void refuse_padded_batch(const char* op, const Tensor& x) {
  if (x.rank() != 3) return;
  throw Error(
      "{}: input {} must have two axes, not [batch, time, width]: lay the sequences end to end as [tokens, "
      "width], "
      "without padding, and give their sizes as Lengths",
      op, x.shape().str());
}

void require_sequences(const char* op, const Tensor& x, const Lengths& lengths) {
  refuse_padded_batch(op, x);
  require_matrix(op, "input", x);
  if (x.shape()[0] != lengths.total()) {
    throw Error("{}: input {} does not fit lengths that add up to {}", op, x.shape().str(), lengths.total());
  }
}

void require_below(const char* op, const Ids& ids, Index limit, const Shape& shape) {
  for (Index i = 0; i < ids.size(); ++i) {
    if (ids[i] < 0 || ids[i] >= limit) {
      throw Error("{}: id {} at position {} is out of range for {}: it must be from 0 to {}{}", op, ids[i], i,
                  shape.str(), limit - 1,
                  ids[i] == no_label ? "; -1 is no_label, which only losses ignore" : "");
    }
  }
}

void require_labels(const char* op, const Ids& labels, const Shape& scores) {
  const Index classes = scores[-1];
  for (Index i = 0; i < labels.size(); ++i) {
    if (labels[i] == no_label || (labels[i] >= 0 && labels[i] < classes)) continue;
    throw Error(
        "{}: label {} at position {} is out of range for {}: it must be from 0 to {}, or no_label for an "
        "item to ignore",
        op, labels[i], i, scores.str(), classes - 1);
  }
}

std::string layer_of(const Tensor& weight) {
  const Variable* variable = TensorAccess::variable(weight).get();
  return variable == nullptr ? "" : variable->path.substr(0, variable->path.rfind('/'));
}

std::string in_layer(const Tensor& weight) {
  const std::string layer = layer_of(weight);
  return layer.empty() ? "" : fmt::format(" (in {})", layer);
}

AroundAxis around_axis(const char* op, const Tensor& x, int axis) {
  require_present(op, {&x});
  if (axis < -x.rank() || axis >= x.rank())
    throw Error("{}: input {} has no axis {}", op, x.shape().str(), axis);
  AroundAxis around{
      .axis = axis < 0 ? axis + x.rank() : axis, .outer = 1, .size = x.shape()[axis], .inner = 1};
  for (int other = 0; other < x.rank(); ++other) {
    if (other != around.axis) (other < around.axis ? around.outer : around.inner) *= x.shape()[other];
  }
  return around;
}

kernels::Output destination(Backward& backward, int input, const Shape& shape, Index stride) {
  return gradient_sum(backward, input).writable(shape, stride);
}

kernels::DropoutMask draw_dropout(const char* op, float rate) {
  if (!(rate >= 0 && rate < 1))
    throw Error("{}: the dropout rate must be at least 0 and below 1, not {}", op, rate);
  if (rate == 0) return {};
  auto noise = training_noise();
  return noise ? kernels::DropoutMask{.key = noise->next(), .rate = rate} : kernels::DropoutMask{};
}

Tensor column_sums(const float* x, Index rows, Index width) {
  constexpr Index block = 64;
  Tensor partial = Tensor::empty({std::max<Index>(1, kernels::ceil_divide(rows, block)), width});
  float* sums = partial.mutable_data();
  parallel_for(std::max<Index>(rows, 1), block, [&](Index begin, Index end) {
    kernels::sum_rows(x + (begin * width), std::min(end, rows) - begin, width, sums + (begin / block * width),
                      width);
  });
  if (rows > block) return column_sums(sums, partial.shape()[0], width);
  return TensorAccess::view(partial, {width});
}

Tensor column_sums(const Tensor& partial) {
  const Index rows = partial.shape()[0];
  const Index width = partial.shape()[1];
  return rows == 1 ? TensorAccess::view(partial, {width}) : column_sums(partial.data(), rows, width);
}

}  // namespace heed::detail
