#include <cmath>
#include <heed/autograd/detail/op_support.hpp>
#include <heed/autograd/ops.hpp>
#include <heed/core/kernels/rows.hpp>
#include <heed/core/kernels/updates.hpp>
#include <limits>
#include <numeric>
#include <tuple>
#include <utility>

namespace heed {
namespace {

Shape reduced_shape(const Shape& shape, int axis, KeepAxis keep) {
  if (keep == KeepAxis::yes) return shape.with(axis, 1);
  std::vector<Index> sizes(shape.begin(), shape.end());
  sizes.erase(sizes.begin() + axis);
  return Shape(sizes);
}

/// Piece by piece, which also keeps the rounding error of a long sum small.
float sum_in_pieces(const float* x, Index count) {
  if (count <= detail::element_grain) return kernels::sum(x, count);
  std::vector<float> sums(kernels::ceil_divide(count, detail::element_grain));
  parallel_for(count, detail::element_grain, [&](Index begin, Index end) {
    sums[begin / detail::element_grain] = kernels::sum(x + begin, end - begin);
  });
  return sum_in_pieces(sums.data(), std::ssize(sums));
}

Tensor sum_or_mean(const char* op, const Tensor& x, int axis, KeepAxis keep, bool is_mean) {
  const auto around = detail::around_axis(op, x, axis);
  const Index inner = around.inner;
  const float scale = is_mean && around.size > 0 ? 1 / static_cast<float>(around.size) : 1;
  Tensor y = Tensor::empty(reduced_shape(x.shape(), around.axis, keep));
  float* out = y.mutable_data();
  detail::for_each_row(around.outer, around.size * inner, [&](Index block) {
    const float* from = x.data() + (block * around.size * inner);
    if (inner == 1) {
      out[block] = scale * sum_in_pieces(from, around.size);
    } else {
      kernels::scale_add(scale, detail::column_sums(from, around.size, inner).data(), 0,
                         out + (block * inner), inner);
    }
  });
  return record(op, y, {x}, [=, shape = x.shape()](Backward& pass) {
    pass.add(0, reshape(pass.gradient(), shape.with(around.axis, 1)) * Tensor::full(shape, scale));
  });
}

/// NaN counts as the largest value.
Index first_maximum(const float* x, Index count) {
  Index best = 0;
  for (Index i = 1; i < count && !std::isnan(x[best]); ++i) {
    if (!(x[i] <= x[best])) best = i;
  }
  return best;
}

/// Result i is element `sources[i]` of `x`, or 0 where that is negative.
Tensor pick_elements(const char* op, const Tensor& x, const Shape& shape, std::vector<Index> sources) {
  Tensor y = Tensor::empty(shape);
  std::ranges::transform(sources, y.mutable_data(),
                         [values = x.data()](Index source) { return source < 0 ? 0 : values[source]; });
  return record(op, y, {x}, [sources = std::move(sources), from = x.shape()](Backward& pass) {
    Tensor dx = Tensor::zeros(from);
    float* out = dx.mutable_data();
    const float* gradient = pass.gradient().data();
    for (std::size_t i = 0; i < sources.size(); ++i) {
      if (sources[i] >= 0) out[sources[i]] += gradient[i];
    }
    pass.add(0, dx);
  });
}

/// The index of each column's maximum in each block of rows. Block b begins at row `start(b)`.
template <class Start>
std::vector<Index> column_maxima(const Tensor& x, Index blocks, Index width, const Start& start) {
  std::vector<Index> sources(blocks * width, -1);
  detail::for_each_row(blocks, x.size() / std::max<Index>(blocks, 1), [&](Index block) {
    const Index rows = start(block + 1) - start(block);
    if (rows == 0) return;
    std::vector<Id> best(width);
    kernels::rows_of_maxima(kernels::Matrix::dense(x.data() + (start(block) * width), rows, width),
                            best.data());
    for (Index column = 0; column < width; ++column)
      sources[(block * width) + column] = ((start(block) + best[column]) * width) + column;
  });
  return sources;
}

/// Along an axis, the elements of `x` at which `keys` are largest.
Tensor at_maxima(const char* op, const Tensor& x, const Tensor& keys, int axis, KeepAxis keep) {
  const auto around = detail::around_axis(op, x, axis);
  return pick_elements(
      op, x, reduced_shape(x.shape(), around.axis, keep),
      column_maxima(keys, around.outer, around.inner, [&](Index block) { return block * around.size; }));
}

/// From the start of the axis, or from its end.
Tensor running_sums(const Tensor& x, const detail::AroundAxis& around, bool from_end) {
  Tensor y = Tensor::empty(x.shape());
  const float* in = x.data();
  float* out = y.mutable_data();
  detail::for_each_row(around.outer, around.size * around.inner, [&](Index block) {
    std::vector<double> sums(around.inner);
    for (Index step = 0; step < around.size; ++step) {
      const Index row = ((block * around.size) + (from_end ? around.size - 1 - step : step)) * around.inner;
      for (Index i = 0; i < around.inner; ++i) {
        sums[i] += in[row + i];
        out[row + i] = static_cast<float>(sums[i]);
      }
    }
  });
  return y;
}

Tensor flattened(const char* op, const Tensor& x) {
  detail::require_present(op, {&x});
  return reshape(x, {x.size()});
}

}  // namespace

Tensor sum(const Tensor& x, int axis, KeepAxis keep) {
  return sum_or_mean("sum", x, axis, keep, false);
}

Tensor mean(const Tensor& x, int axis, KeepAxis keep) {
  return sum_or_mean("mean", x, axis, keep, true);
}

Tensor max(const Tensor& x, int axis, KeepAxis keep) {
  return at_maxima("max", x, x, axis, keep);
}

Tensor min(const Tensor& x, int axis, KeepAxis keep) {
  detail::require_present("min", {&x});
  return at_maxima("min", x, -detach(x), axis, keep);
}

// clang-format off
Tensor sum(const Tensor& x) { return sum(flattened("sum", x), 0); }
Tensor mean(const Tensor& x) { return mean(flattened("mean", x), 0); }
Tensor max(const Tensor& x) { return max(flattened("max", x), 0); }
Tensor min(const Tensor& x) { return min(flattened("min", x), 0); }
// clang-format on

Tensor cumsum(const Tensor& x, int axis) {
  const auto around = detail::around_axis("cumsum", x, axis);
  return record("cumsum", running_sums(x, around, /*from_end=*/false), {x}, [around](Backward& pass) {
    pass.add(0, running_sums(pass.gradient(), around, /*from_end=*/true));
  });
}

Tensor take_along(const Tensor& x, int axis, const Ids& positions) {
  const auto around = detail::around_axis("take_along", x, axis);
  detail::require_below("take_along", positions, around.size, x.shape());
  const Index lines = around.outer * around.inner;
  const Index each = lines == 0 ? 1 : positions.size() / lines;
  if (each * lines != positions.size()) {
    throw Error("take_along: {} positions do not divide among the {} lines along axis {} of {}",
                positions.size(), lines, axis, x.shape().str());
  }
  std::vector<Index> sources(positions.size());
  for (Index i = 0; i < positions.size(); ++i)
    sources[i] =
        (((i / (each * around.inner) * around.size) + positions[i]) * around.inner) + (i % around.inner);
  return pick_elements("take_along", x, x.shape().with(axis, each), std::move(sources));
}

Ids argmax(const Tensor& x) {
  const auto around = detail::around_axis("argmax", x, -1);
  if (around.size == 0 && around.outer > 0) throw Error("argmax: the rows of {} are empty", x.shape().str());
  std::vector<Id> positions(around.outer);
  detail::for_each_row(around.outer, around.size, [&](Index row) {
    positions[row] = static_cast<Id>(first_maximum(x.data() + (row * around.size), around.size));
  });
  return positions;
}

Tensor pool(const Tensor& x, const Lengths& lengths, Pooling pooling) {
  detail::require_sequences("pool", x, lengths);
  const Index width = x.shape()[1];
  const Shape shape{lengths.size(), width};
  if (pooling == Pooling::max) {
    return pick_elements("pool", x, shape,
                         column_maxima(x, lengths.size(), width, [&](Index i) { return lengths.start(i); }));
  }

  const auto rows_used = [=](Index i) {
    return pooling == Pooling::first || pooling == Pooling::last ? std::min<Index>(lengths[i], 1)
                                                                 : lengths[i];
  };
  const auto skipped = [=](Index i) { return pooling == Pooling::last ? lengths[i] - rows_used(i) : 0; };
  const auto scale = [=](Index i) {
    return pooling == Pooling::mean && lengths[i] > 0 ? 1 / static_cast<float>(lengths[i]) : 1;
  };
  const Index work = lengths.longest() * width;
  Tensor y = Tensor::empty(shape);
  float* out = y.mutable_data();
  detail::for_each_row(lengths.size(), work, [&](Index i) {
    float* row = out + (i * width);
    kernels::sum_rows(x.data() + ((lengths.start(i) + skipped(i)) * width), rows_used(i), width, row, width);
    kernels::scale_add(scale(i), row, 0, row, width);
  });
  return record("pool", y, {x}, [=, from = x.shape()](Backward& pass) {
    const kernels::Output dx = detail::destination(pass, 0, from, width);
    detail::for_each_row(lengths.size(), work, [&](Index i) {
      for (Index token = 0; token < lengths[i]; ++token) {
        const bool is_used = token >= skipped(i) && token < skipped(i) + rows_used(i);
        kernels::scale_add(is_used ? scale(i) : 0, pass.gradient().data() + (i * width),
                           dx.accumulate ? 1 : 0, dx.row(lengths.start(i) + token), width);
      }
    });
  });
}

Tensor spread(const Tensor& x, const Lengths& lengths) {
  detail::require_matrix("spread", "input", x);
  if (x.shape()[0] != lengths.size())
    throw Error("spread: input {} does not fit {} sequences", x.shape().str(), lengths.size());
  const Index width = x.shape()[1];
  Tensor y = Tensor::empty({lengths.total(), width});
  float* out = y.mutable_data();
  detail::for_each_row(lengths.size(), lengths.longest() * width, [&](Index i) {
    for (Index token = lengths.start(i); token < lengths.start(i + 1); ++token)
      std::copy_n(x.data() + (i * width), width, out + (token * width));
  });
  return record("spread", y, {x},
                [lengths](Backward& pass) { pass.add(0, pool(pass.gradient(), lengths, Pooling::sum)); });
}

Tensor logsumexp(const Tensor& x, int axis, KeepAxis keep) {
  detail::around_axis("logsumexp", x, axis);
  constexpr float largest = std::numeric_limits<float>::max();  // −∞ less itself would be NaN
  const Tensor shift = clamp(max(detach(x), axis, KeepAxis::yes), -largest, largest);
  const Tensor totals = log(sum(exp(detach(x) - shift), axis, keep));
  const Tensor y = totals + reshape(shift, totals.shape());
  return record("logsumexp", y, {x}, [x, y, kept = shift.shape()](Backward& pass) {
    pass.add(0, reshape(pass.gradient(), kept) * exp(x - clamp(reshape(y, kept), -largest, largest)));
  });
}

TopK topk(const Tensor& x, Index k) {
  const auto around = detail::around_axis("topk", x, -1);
  if (k < 0 || k > around.size) throw Error("topk: the rows of {} do not have {} values", x.shape().str(), k);
  if (!std::in_range<Id>(x.size())) throw Error("topk: {} has too many elements", x.shape().str());
  std::vector<Id> positions(around.outer * k);
  std::vector<Id> elements(positions.size());
  detail::for_each_row(around.outer, around.size, [&](Index row) {
    const float* values = x.data() + (row * around.size);
    std::vector<Id> order(around.size);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::partial_sort(order, order.begin() + k, {}, [&](Id i) {  // NaN comes first, so that it shows
      return std::tuple(!std::isnan(values[i]), std::isnan(values[i]) ? 0 : -values[i], i);
    });
    for (Index i = 0; i < k; ++i) {
      positions[(row * k) + i] = order[i];
      elements[(row * k) + i] = static_cast<Id>((row * around.size) + order[i]);
    }
  });
  return {reshape(gather(reshape(x, {x.size()}), 0, std::move(elements)), x.shape().with(-1, k)),
          std::move(positions)};
}

}  // namespace heed
