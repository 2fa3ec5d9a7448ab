#include <heed/autograd/detail/op_support.hpp>
#include <heed/autograd/ops.hpp>
#include <heed/core/detail/storage.hpp>
#include <heed/core/kernels/updates.hpp>
#include <numeric>

namespace heed {
namespace {

/// Copies `rows` runs of `count` values, each side with its own stride.
void copy_runs(const float* from, Index from_stride, const kernels::Output& to, Index rows, Index count) {
  detail::for_each_row(rows, count, [&](Index row) {
    kernels::scale_add(1, from + (row * from_stride), to.accumulate ? 1 : 0, to.row(row), count);
  });
}

/// Like `destination`, for an op that writes only part of the gradient.
float* zeroed_destination(Backward& pass, const Shape& shape) {
  const kernels::Output dx = detail::destination(pass, 0, shape);
  if (!dx.accumulate) std::fill_n(dx.data, shape.size(), 0.0F);
  return dx.data;
}

/// Where slice number `row` of what `gather` takes lies in the whole.
Index offset_of_slice(const detail::AroundAxis& whole, const Ids& positions, Index row) {
  return ((row / positions.size() * whole.size) + positions[row % positions.size()]) * whole.inner;
}

/// Adds each slice to where `gather` would have taken it from.
void add_slices(const float* slices, const detail::AroundAxis& around, const Ids& positions, float* whole) {
  const Index count = positions.size();
  // Positions may repeat, so one thread adds all those of a block.
  detail::for_each_row(around.outer, count * around.inner, [&](Index block) {
    for (Index row = block * count; row < (block + 1) * count; ++row)
      kernels::scale_add(1, slices + (row * around.inner), 1, whole + offset_of_slice(around, positions, row),
                         around.inner);
  });
}

}  // namespace

Tensor reshape(const Tensor& x, const Shape& shape) {
  detail::require_present("reshape", {&x});
  if (shape.size() != x.size()) {
    throw Error("reshape: {} has {} elements, but {} has {}", x.shape().str(), x.size(), shape.str(),
                shape.size());
  }
  return record("reshape", detail::TensorAccess::view(x, shape), {x},
                [from = x.shape()](Backward& pass) { pass.add(0, reshape(pass.gradient(), from)); });
}

Tensor reshape(const Tensor& x, std::initializer_list<Index> sizes) {
  std::vector<Index> known(sizes);
  if (const auto free = std::ranges::find(known, -1); free != known.end()) {
    if (std::ranges::count(known, -1) > 1) throw Error("reshape: only one size may be -1");
    *free = 1;
    const Index others = Shape(known).size();
    if (others == 0 || x.size() % others != 0) {
      throw Error("reshape: {} has {} elements, which leaves no size for -1 beside {}", x.shape().str(),
                  x.size(), others);
    }
    *free = x.size() / others;
  }
  return reshape(x, Shape(known));
}

Tensor transpose(const Tensor& x, int first, int second) {
  auto low = detail::around_axis("transpose", x, first);
  auto high = detail::around_axis("transpose", x, second);
  if (low.axis == high.axis) return x;
  if (low.axis > high.axis) std::swap(low, high);

  // [outer, low, middle, high, inner] → [outer, high, middle, low, inner]
  Tensor y = Tensor::empty(x.shape().with(low.axis, high.size).with(high.axis, low.size));
  float* out = y.mutable_data();
  const Index inner = high.inner;
  const Index middle = x.size() == 0 ? 0 : low.inner / (high.size * inner);
  detail::for_each_row(low.outer * high.size * middle, low.size * inner, [&](Index row) {
    const Index m = row % middle;
    const Index h = row / middle % high.size;
    const Index o = row / middle / high.size;
    const float* from = x.data() + (o * low.size * low.inner) + (((m * high.size) + h) * inner);
    float* to = out + (row * low.size * inner);
    if (inner == 1) {
      for (Index l = 0; l < low.size; ++l) to[l] = from[l * low.inner];
    } else {
      for (Index l = 0; l < low.size; ++l) std::copy_n(from + (l * low.inner), inner, to + (l * inner));
    }
  });
  return record("transpose", y, {x},
                [=](Backward& pass) { pass.add(0, transpose(pass.gradient(), first, second)); });
}

Tensor permute(const Tensor& x, const std::vector<int>& axes) {
  detail::require_present("permute", {&x});
  std::vector<int> wanted = axes;
  for (int& axis : wanted) axis = detail::around_axis("permute", x, axis).axis;
  std::vector<int> present(x.rank());  // which axis of x each axis of y is
  std::iota(present.begin(), present.end(), 0);
  if (!std::ranges::is_permutation(wanted, present))
    throw Error("permute: the {} axes given must name each axis of {} once", axes.size(), x.shape().str());
  Tensor y = x;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const auto other = static_cast<int>(std::ranges::find(present, wanted[axis]) - present.begin());
    y = transpose(y, axis, other);
    std::swap(present[axis], present[other]);
  }
  return y;
}

Tensor slice(const Tensor& x, int axis, Index begin, Index end) {
  const auto around = detail::around_axis("slice", x, axis);
  if (begin < 0 || begin > end || end > around.size) {
    throw Error("slice: the range from {} to {} does not lie within axis {} of {}", begin, end, axis,
                x.shape().str());
  }
  const Index stride = around.size * around.inner;
  const Index offset = begin * around.inner;
  const Index run = (end - begin) * around.inner;
  Tensor y = Tensor::empty(x.shape().with(axis, end - begin));
  if (y.size() > 0) copy_runs(x.data() + offset, stride, {y.mutable_data(), run}, around.outer, run);
  return record("slice", y, {x}, [=, shape = x.shape()](Backward& pass) {
    if (pass.gradient().size() == 0) return;
    copy_runs(pass.gradient().data(), run, {zeroed_destination(pass, shape) + offset, stride, true},
              around.outer, run);
  });
}

Tensor concatenate(const std::vector<Tensor>& parts, int axis) {
  if (parts.empty()) throw Error("concatenate: there are no parts");
  const auto around = detail::around_axis("concatenate", parts[0], axis);
  const Shape& first = parts[0].shape();
  std::vector<Index> starts{0};
  for (const Tensor& part : parts) {
    detail::require_present("concatenate", {&part});
    if (part.rank() != first.rank() || part.shape().with(axis, around.size) != first) {
      throw Error("concatenate: {} does not fit {}: only axis {} may differ", part.shape().str(), first.str(),
                  axis);
    }
    starts.push_back(starts.back() + part.shape()[axis]);
  }

  Tensor y = Tensor::empty(first.with(axis, starts.back()));
  for (std::size_t i = 0; i < parts.size() && y.size() > 0; ++i) {
    const Index run = parts[i].shape()[axis] * around.inner;
    copy_runs(parts[i].data(), run,
              {y.mutable_data() + (starts[i] * around.inner), starts.back() * around.inner}, around.outer,
              run);
  }
  return record("concatenate", y, parts, [axis, starts](Backward& pass) {
    for (int i = 0; i + 1 < std::ssize(starts); ++i) {
      if (pass.wants(i)) pass.add(i, slice(pass.gradient(), axis, starts[i], starts[i + 1]));
    }
  });
}

Tensor stack(const std::vector<Tensor>& parts, int axis) {
  if (parts.empty()) throw Error("stack: there are no parts");
  const Shape& first = parts[0].shape();
  if (axis < -first.rank() - 1 || axis > first.rank())
    throw Error("stack: parts {} cannot get a new axis {}", first.str(), axis);
  std::vector<Index> sizes(first.begin(), first.end());
  sizes.insert(axis < 0 ? sizes.end() + (axis + 1) : sizes.begin() + axis, 1);
  std::vector<Tensor> slices;
  slices.reserve(parts.size());
  for (const Tensor& part : parts) {
    detail::require_present("stack", {&part});
    if (part.shape() != first) throw Error("stack: {} does not fit {}", part.shape().str(), first.str());
    slices.push_back(reshape(part, Shape(sizes)));
  }
  return concatenate(slices, axis);
}

Tensor gather(const Tensor& x, int axis, const Ids& positions) {
  const auto around = detail::around_axis("gather", x, axis);
  detail::require_below("gather", positions, around.size, x.shape());
  const Index count = positions.size();
  const Index inner = around.inner;

  Tensor y = Tensor::empty(x.shape().with(axis, count));
  float* out = y.mutable_data();
  detail::for_each_row(around.outer * count, inner, [&](Index row) {
    std::copy_n(x.data() + offset_of_slice(around, positions, row), inner, out + (row * inner));
  });
  return record("gather", y, {x}, [=, shape = x.shape()](Backward& pass) {
    add_slices(pass.gradient().data(), around, positions, zeroed_destination(pass, shape));
  });
}

Tensor index_add(const Tensor& x, int axis, const Ids& positions, const Tensor& source) {
  const auto around = detail::around_axis("index_add", x, axis);
  detail::require_present("index_add", {&source});
  detail::require_below("index_add", positions, around.size, x.shape());
  if (source.shape() != x.shape().with(axis, positions.size())) {
    throw Error("index_add: source {} does not fit {} positions on axis {} of {}", source.shape().str(),
                positions.size(), axis, x.shape().str());
  }
  Tensor y = detach(x).clone();
  add_slices(source.data(), around, positions, y.mutable_data());
  return record("index_add", y, {x, source}, [axis, positions](Backward& pass) {
    pass.add(0, pass.gradient());
    if (pass.wants(1)) pass.add(1, gather(pass.gradient(), axis, positions));
  });
}

}  // namespace heed
