#include "reference.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>

// The inner loops use pointers because tests are compiled without optimisation.
namespace heed::reference {
namespace {

using Sizes = std::vector<Index>;

Sizes sizes_of(const Shape& shape) {
  return {shape.begin(), shape.end()};
}

int from_front(int axis, const Shape& shape) {
  return axis < 0 ? axis + shape.rank() : axis;
}

/// A shape seen as `[outer, length, inner]` around one axis.
struct Around {
  Index outer = 1, length, inner = 1;

  Around(const Shape& shape, int axis) : length(shape[axis]) {
    for (int i = 0; i < from_front(axis, shape); ++i) outer *= shape[i];
    for (int i = from_front(axis, shape) + 1; i < shape.rank(); ++i) inner *= shape[i];
  }
};

/// The strides of `shape` as the last of `rank` axes; 0 along an axis that is broadcast.
Sizes strides_of(const Shape& shape, int rank) {
  Sizes strides(rank, 0);
  Index stride = 1;
  for (int back = 1; back <= shape.rank(); ++back) {
    if (shape[-back] != 1) strides[rank - back] = stride;
    stride *= shape[-back];
  }
  return strides;
}

/// Reads `x` into `shape`, moving by `strides` along the new axes.
Array view(const Array& x, const Shape& shape, const Sizes& strides) {
  Array y = Array::zeros(shape);
  const Index* sizes = shape.begin();
  const Index* steps = strides.data();
  const double* from = x.values.data();
  double* to = y.values.data();
  const int rank = shape.rank();
  for (Index i = 0, size = y.size(); i < size; ++i) {
    Index offset = 0;
    Index rest = i;
    for (int axis = rank - 1; axis >= 0; rest /= sizes[axis--]) offset += rest % sizes[axis] * steps[axis];
    to[i] = from[offset];
  }
  return y;
}

Array broadcast(const Array& x, const Shape& shape) {
  return x.shape == shape ? x : view(x, shape, strides_of(x.shape, shape.rank()));
}

Array combine(const Array& a, const Array& b, double (*function)(double, double)) {
  Sizes sizes(std::max(a.shape.rank(), b.shape.rank()), 1);
  for (const Shape& shape : {a.shape, b.shape}) {
    for (int back = 1; back <= shape.rank(); ++back) {
      if (shape[-back] != 1) sizes[sizes.size() - back] = shape[-back];
    }
  }
  Array y = broadcast(a, Shape(sizes));
  const Array other = broadcast(b, y.shape);
  double* first = y.values.data();
  std::transform(first, first + y.size(), other.values.data(), first, function);
  return y;
}

Array each(Array x, double (*function)(double)) {
  double* first = x.values.data();
  std::transform(first, first + x.size(), first, function);
  return x;
}

/// Starts from the first element along the axis, or is 0 if there is none.
Array fold(const Array& x, int axis, KeepAxis keep, double (*function)(double, double)) {
  const Around at(x.shape, axis);
  Sizes sizes = sizes_of(x.shape.with(axis, 1));
  if (keep == KeepAxis::no) sizes.erase(sizes.begin() + from_front(axis, x.shape));
  Array y = Array::zeros(Shape(sizes));
  const double* from = x.values.data();
  for (Index outer = 0; outer < at.outer; ++outer) {
    double* to = y.values.data() + (outer * at.inner);
    for (Index step = 0; step < at.length; ++step) {
      for (Index i = 0; i < at.inner; ++i, ++from) to[i] = step == 0 ? *from : function(to[i], *from);
    }
  }
  return y;
}

Array reduced(const Array& losses, Reduction reduction) {
  return reduction == Reduction::none ? losses : mean(losses);
}

Array flat(const Array& x) {
  return reshape(x, {x.size()});
}

Array rows_of(const Array& x, const Lengths& lengths, Index sequence) {
  return slice(x, 0, lengths.start(sequence), lengths.start(sequence + 1));
}

/// `[tokens, heads·width] → [heads, tokens, width]`
Array split_heads(const Array& x, int heads) {
  return transpose(reshape(x, {x.shape[0], heads, x.shape[1] / heads}), 0, 1);
}

/// Of keys or values: a copy of its head for each query head.
Array shared_heads(const Array& x, const Heads& options) {
  const int heads = options.key_heads > 0 ? options.key_heads : options.heads;
  std::vector<Id> serving(options.heads);
  for (int head = 0; head < options.heads; ++head) serving[head] = head / (options.heads / heads);
  return gather(split_heads(x, heads), 0, serving);
}

/// Turns one query's row of `scores` `[heads, queries, keys]` into weights.
void weigh(Array& scores, Index head, Index query, const Heads& options) {
  const Index queries = scores.shape[1];
  const Index keys = scores.shape[2];
  const Index reach = options.relative_bias.size() > 0 ? options.relative_bias.shape[1] / 2 : -1;
  const bool by_relu = options.weighting == Weighting::relu;
  double* row = scores.values.data() + (((head * queries) + query) * keys);
  double total = 0;
  for (Index key = 0; key < keys; ++key) {
    const Index distance = key - (keys - queries + query);
    if ((options.causal && distance > 0) || (options.window > 0 && std::abs(distance) > options.window)) {
      row[key] = 0;
      continue;
    }
    if (reach >= 0)
      row[key] += options.relative_bias
                      .values[(head * (2 * reach + 1)) + reach + std::clamp(distance, -reach, reach)];
    row[key] = by_relu ? std::max(row[key], 0.0) : std::exp(row[key]);
    total += by_relu ? 1 : row[key];
  }
  for (Index key = 0; key < keys; ++key) row[key] /= total;
}

}  // namespace

Array Array::zeros(const Shape& shape) {
  Array x;
  x.shape = shape;
  x.values.resize(shape.size());
  return x;
}

// clang-format off
Array operator+(const Array& a, const Array& b) { return combine(a, b, [](double x, double y) { return x + y; }); }
Array operator-(const Array& a, const Array& b) { return combine(a, b, [](double x, double y) { return x - y; }); }
Array operator*(const Array& a, const Array& b) { return combine(a, b, [](double x, double y) { return x * y; }); }
Array operator/(const Array& a, const Array& b) { return combine(a, b, [](double x, double y) { return x / y; }); }
Array operator-(const Array& x) { return x * -1; }
Array operator<(const Array& a, const Array& b) { return combine(a, b, [](double x, double y) { return x < y ? 1.0 : 0.0; }); }
Array operator<=(const Array& a, const Array& b) { return combine(a, b, [](double x, double y) { return x <= y ? 1.0 : 0.0; }); }
Array operator>(const Array& a, const Array& b) { return combine(a, b, [](double x, double y) { return x > y ? 1.0 : 0.0; }); }
Array operator>=(const Array& a, const Array& b) { return combine(a, b, [](double x, double y) { return x >= y ? 1.0 : 0.0; }); }
Array operator==(const Array& a, const Array& b) { return combine(a, b, [](double x, double y) { return x == y ? 1.0 : 0.0; }); }
Array operator!=(const Array& a, const Array& b) { return combine(a, b, [](double x, double y) { return x != y ? 1.0 : 0.0; }); }
Array maximum(const Array& a, const Array& b) { return combine(a, b, [](double x, double y) { return std::isnan(y) ? y : std::max(x, y); }); }
Array minimum(const Array& a, const Array& b) { return -maximum(-a, -b); }

Array exp(const Array& x) { return each(x, [](double v) { return std::exp(v); }); }
Array log(const Array& x) { return each(x, [](double v) { return std::log(v); }); }
Array sqrt(const Array& x) { return each(x, [](double v) { return std::sqrt(v); }); }
Array pow(const Array& x, double exponent) { return combine(x, exponent, [](double v, double e) { return std::pow(v, e); }); }
Array tanh(const Array& x) { return each(x, [](double v) { return std::tanh(v); }); }
Array sigmoid(const Array& x) { return each(x, [](double v) { return 1 / (1 + std::exp(-v)); }); }
Array relu(const Array& x) { return each(x, [](double v) { return v < 0 ? 0 : v; }); }
Array abs(const Array& x) { return each(x, [](double v) { return std::abs(v); }); }
Array sign(const Array& x) { return each(x, [](double v) { return v == 0 ? 0 : v / std::abs(v); }); }
Array sin(const Array& x) { return each(x, [](double v) { return std::sin(v); }); }
Array cos(const Array& x) { return each(x, [](double v) { return std::cos(v); }); }
Array softplus(const Array& x) { return each(x, [](double v) { return std::log1p(std::exp(v)); }); }
Array silu(const Array& x) { return x * sigmoid(x); }
Array gelu(const Array& x) { return each(x, [](double v) { return v * std::erfc(-v / std::numbers::sqrt2) / 2; }); }

Array sum(const Array& x) { return sum(flat(x), 0); }
Array mean(const Array& x) { return mean(flat(x), 0); }
Array max(const Array& x) { return max(flat(x), 0); }
Array min(const Array& x) { return min(flat(x), 0); }
// clang-format on

Array where(const Tensor& condition, const Array& a, const Array& b) {
  const auto kept = [](double holds, double value) { return holds != 0 ? value : 0; };
  const Array fails = each(Array(condition), [](double holds) { return holds == 0 ? 1.0 : 0.0; });
  return combine(Array(condition), a, kept) + combine(fails, b, kept);
}

Array clamp(const Array& x, double low, double high) {
  return low + relu(x - low) - relu(x - high);
}

Array dropout(const Array& x, float rate) {
  if (rate == 0) return x;
  const Array mask(heed::dropout(Tensor::full(x.shape, 1), rate));
  return combine(x, mask, [](double value, double scale) { return scale == 0 ? 0 : value * scale; });
}

Array matmul(const Array& a, const Array& b) {
  const Index m = a.shape[-2];
  const Index k = a.shape[-1];
  const Index n = b.shape[-1];
  Array y = Array::zeros((a.shape.rank() > 2 ? a.shape : b.shape).with(-2, m).with(-1, n));
  for (Index row = 0, rows = n == 0 ? 0 : y.size() / n; row < rows; ++row) {
    const double* left = a.values.data() + ((a.shape.rank() > 2 ? row : row % m) * k);
    const double* right = b.values.data() + (b.shape.rank() > 2 ? row / m * k * n : 0);
    double* to = y.values.data() + (row * n);
    for (Index step = 0; step < k; ++step, right += n) {
      for (Index i = 0; i < n; ++i) to[i] += left[step] * right[i];
    }
  }
  return y;
}

Array linear(const Array& x, const Array& weight, const Array& bias, const Epilogue& options) {
  const Array rows = reshape(x, {Around(x.shape, -1).outer, x.shape[-1]});
  Array y = reshape(matmul(rows, transpose(weight)), x.shape.with(-1, weight.shape[0]));
  if (bias.size() > 0) y = y + bias;
  if (options.activation == Activation::relu) y = relu(y);
  if (options.activation == Activation::gelu) y = gelu(y);
  if (options.activation == Activation::silu) y = silu(y);
  for (double& value :
       std::span(y.values).first(options.activation == Activation::gelu_tanh ? y.values.size() : 0))
    value *= (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (value + (0.044715 * std::pow(value, 3))))) / 2;
  y = dropout(y, options.dropout);
  return options.residual.size() > 0 ? y + options.residual : y;
}

Array reshape(const Array& x, const Shape& shape) {
  Array y = x;
  y.shape = shape;
  return y;
}

Array reshape(const Array& x, std::initializer_list<Index> sizes) {
  Sizes all(sizes);
  Index others = 1;
  for (const Index size : all) others *= std::abs(size);
  if (others > 0) std::ranges::replace(all, -1, x.size() / others);
  return reshape(x, Shape(all));
}

Array transpose(const Array& x, int first, int second) {
  Sizes strides = strides_of(x.shape, x.shape.rank());
  std::swap(strides[from_front(first, x.shape)], strides[from_front(second, x.shape)]);
  return view(x, x.shape.with(first, x.shape[second]).with(second, x.shape[first]), strides);
}

Array slice(const Array& x, int axis, Index begin, Index end) {
  std::vector<Id> positions(end - begin);
  std::iota(positions.begin(), positions.end(), static_cast<Id>(begin));
  return gather(x, axis, positions);
}

Array concatenate(const std::vector<Array>& parts, int axis) {
  Index length = 0;
  for (const Array& part : parts) length += part.shape[axis];
  Array y = Array::zeros(parts[0].shape.with(axis, length));
  const Around at(y.shape, axis);
  double* to = y.values.data();
  for (Index outer = 0; outer < at.outer; ++outer) {
    for (const Array& part : parts) {
      const Index count = part.shape[axis] * at.inner;
      to = std::copy_n(part.values.data() + (outer * count), count, to);
    }
  }
  return y;
}

Array gather(const Array& x, int axis, const Ids& positions) {
  const Around at(x.shape, axis);
  Array y = Array::zeros(x.shape.with(axis, positions.size()));
  const double* from = x.values.data();
  double* to = y.values.data();
  for (Index outer = 0; outer < at.outer; ++outer, from += at.length * at.inner) {
    for (const Id position : positions) {
      for (Index i = 0; i < at.inner; ++i) *to++ = from[(position * at.inner) + i];
    }
  }
  return y;
}

Array permute(const Array& x, const std::vector<int>& axes) {
  const Sizes own = strides_of(x.shape, x.shape.rank());
  Sizes sizes;
  Sizes strides;
  for (const int axis : axes) {
    sizes.push_back(x.shape[axis]);
    strides.push_back(own[from_front(axis, x.shape)]);
  }
  return view(x, Shape(sizes), strides);
}

Array stack(const std::vector<Array>& parts, int axis) {
  Sizes sizes = sizes_of(parts[0].shape);
  sizes.insert(sizes.begin() + (axis < 0 ? axis + std::ssize(sizes) + 1 : axis), std::ssize(parts));
  Array y = Array::zeros(Shape(sizes));
  const Around at(y.shape, axis);
  for (Index i = 0; i < y.size(); ++i)
    y.values[i] =
        parts[i / at.inner % at.length].values[(i / at.inner / at.length * at.inner) + (i % at.inner)];
  return y;
}

Array index_add(const Array& x, int axis, const Ids& positions, const Array& source) {
  const Around at(source.shape, axis);
  Array y = x;
  for (Index i = 0; i < source.size(); ++i) {
    const Index row = (i / at.inner / at.length * x.shape[axis]) + positions[i / at.inner % at.length];
    y.values[(row * at.inner) + (i % at.inner)] += source.values[i];
  }
  return y;
}

Array take_along(const Array& x, int axis, const Ids& positions) {
  const Around at(x.shape, axis);
  Array y = Array::zeros(x.shape.with(axis, x.size() == 0 ? 1 : positions.size() / at.outer / at.inner));
  for (Index outer = 0, next = 0; outer < at.outer; ++outer) {
    for (Index step = 0; step < y.shape[axis]; ++step) {
      for (Index i = 0; i < at.inner; ++i, ++next)
        y.values[next] = x.values[(((outer * at.length) + positions[next]) * at.inner) + i];
    }
  }
  return y;
}

Array cumsum(const Array& x, int axis) {
  const Around at(x.shape, axis);
  Array y = x;
  for (Index i = 0; i < y.size(); ++i) {
    if (i / at.inner % at.length > 0) y.values[i] += y.values[i - at.inner];
  }
  return y;
}

Array min(const Array& x, int axis, KeepAxis keep) {
  return fold(x, axis, keep, [](double a, double b) { return b < a || std::isnan(b) ? b : a; });
}

Array softmax(const Array& x, const Lengths& lengths) {
  std::vector<Array> parts{slice(x, 0, 0, 0)};
  for (Index i = 0; i < lengths.size(); ++i)
    parts.push_back(transpose(softmax(transpose(rows_of(x, lengths, i)))));
  return concatenate(parts, 0);
}

Array sum(const Array& x, int axis, KeepAxis keep) {
  return fold(x, axis, keep, [](double a, double b) { return a + b; });
}

Array mean(const Array& x, int axis, KeepAxis keep) {
  return sum(x, axis, keep) / std::max(1.0, static_cast<double>(x.shape[axis]));
}

Array max(const Array& x, int axis, KeepAxis keep) {
  return fold(x, axis, keep, [](double a, double b) { return b > a || std::isnan(b) ? b : a; });
}

Array softmax(const Array& x) {
  const Array powers = exp(x);  // a double holds e^700, so the tests' values need no shift
  return powers / sum(powers, -1, KeepAxis::yes);
}

Array logsumexp(const Array& x, int axis, KeepAxis keep) {
  return log(sum(exp(x), axis, keep));
}

Largest topk(const Array& x, Index k) {
  Array sorted = x;
  for (auto row = sorted.values.begin(); row != sorted.values.end(); row += x.shape[-1])
    std::sort(row, row + x.shape[-1],
              [](double a, double b) { return a > b || (std::isnan(a) && !std::isnan(b)); });
  return {slice(sorted, -1, 0, k)};
}

Array rms_norm(const Array& x, const Array& weight, double epsilon) {
  return x / sqrt(mean(x * x, -1, KeepAxis::yes) + epsilon) * weight;
}

Array normalize(const Array& x) {
  return x / sqrt(sum(x * x, -1, KeepAxis::yes));
}

Array log_softmax(const Array& x) {
  return x - log(sum(exp(x), -1, KeepAxis::yes));
}

Array layer_norm(const Array& x, const Array& weight, const Array& bias, double epsilon) {
  const Array centred = x - mean(x, -1, KeepAxis::yes);
  return (centred / sqrt(mean(centred * centred, -1, KeepAxis::yes) + epsilon) * weight) + bias;
}

Array embedding(const Array& table, const Ids& ids) {
  return gather(table, 0, ids);
}

Array embedding_bag(const Array& table, const Ids& ids, const Lengths& bags) {
  return pool(embedding(table, ids), bags, Pooling::sum);
}

Array pool(const Array& x, const Lengths& lengths, Pooling pooling) {
  std::vector<Array> pooled{slice(x, 0, 0, 0)};
  for (Index sequence = 0; sequence < lengths.size(); ++sequence) {
    Array rows = rows_of(x, lengths, sequence);
    if (pooling == Pooling::first && lengths[sequence] > 0) rows = slice(rows, 0, 0, 1);
    if (pooling == Pooling::last && lengths[sequence] > 0)
      rows = slice(rows, 0, lengths[sequence] - 1, lengths[sequence]);
    pooled.push_back(pooling == Pooling::mean  ? mean(rows, 0, KeepAxis::yes)
                     : pooling == Pooling::max ? max(rows, 0, KeepAxis::yes)
                                               : sum(rows, 0, KeepAxis::yes));
  }
  return concatenate(pooled, 0);
}

Array spread(const Array& x, const Lengths& lengths) {
  std::vector<Id> rows;
  for (Id sequence = 0; sequence < lengths.size(); ++sequence)
    rows.insert(rows.end(), lengths[sequence], sequence);
  return gather(x, 0, rows);
}

std::vector<Array> cross_attention_weights(const Array& q, const Array& k, const Lengths& query_lengths,
                                           const Lengths& key_lengths, const Heads& options) {
  std::vector<Array> weights;
  for (Index sequence = 0; sequence < query_lengths.size(); ++sequence) {
    const Array queries = split_heads(rows_of(q, query_lengths, sequence), options.heads);
    const Array keys = shared_heads(rows_of(k, key_lengths, sequence), options);
    Array scores = matmul(queries / std::sqrt(keys.shape[-1]), transpose(keys));
    if (options.bias.size() > 0) {
      const Index first = options.bias.shape[-2] == q.shape[0] ? query_lengths.start(sequence) : 0;
      scores = scores + slice(slice(options.bias, -2, first, first + query_lengths[sequence]), -1, 0,
                              key_lengths[sequence]);
    }
    for (Index head = 0; head < options.heads; ++head) {
      for (Index query = 0; query < query_lengths[sequence]; ++query) weigh(scores, head, query, options);
    }
    weights.push_back(scores);
  }
  return weights;
}

Array cross_attention(const Array& q, const Array& k, const Array& v, const Lengths& query_lengths,
                      const Lengths& key_lengths, const Heads& options) {
  const auto weights = cross_attention_weights(q, k, query_lengths, key_lengths, options);
  const Index width = options.heads * shared_heads(v, options).shape[-1];
  std::vector<Array> results{Array::zeros({0, width})};
  for (Index sequence = 0; sequence < query_lengths.size(); ++sequence) {
    const Array mixed = matmul(weights[sequence], shared_heads(rows_of(v, key_lengths, sequence), options));
    results.push_back(reshape(transpose(mixed, 0, 1), {query_lengths[sequence], width}));
  }
  return concatenate(results, 0);
}

Array attention(const Array& q, const Array& k, const Array& v, const Lengths& lengths,
                const Heads& options) {
  return cross_attention(q, k, v, lengths, lengths, options);
}

Array rotate_positions(const Array& x, const Lengths& lengths, const RotaryOptions& options) {
  const Index width = x.shape[1];
  const Index columns = options.columns > 0 ? options.columns : width;
  const Index half = columns / options.heads / 2;
  Array y = x;
  for (Index sequence = 0; sequence < lengths.size(); ++sequence) {
    for (Index place = 0; place < lengths[sequence]; ++place) {
      for (Index pair = 0; pair < columns / 2; ++pair) {
        const Index i = pair % half;
        const Index at = ((lengths.start(sequence) + place) * width) + (pair / half * 2 * half) + i;
        const Index position = options.positions.size() > 0
                                   ? options.positions[lengths.start(sequence) + place]
                                   : options.first_position + place;
        const double angle = static_cast<double>(position) /
                             std::pow(options.base, static_cast<double>(i) / static_cast<double>(half));
        const auto point = std::complex(x.values[at], x.values[at + half]) * std::polar(1.0, angle);
        y.values[at] = point.real();
        y.values[at + half] = point.imag();
      }
    }
  }
  return y;
}

Array attention(const Array& qkv, const Lengths& lengths, const Heads& options) {
  const int key_heads = options.key_heads > 0 ? options.key_heads : options.heads;
  const Index of_keys = qkv.shape[1] / (options.heads + (2 * key_heads)) * key_heads;
  const Index of_queries = qkv.shape[1] - (2 * of_keys);
  return attention(slice(qkv, 1, 0, of_queries), slice(qkv, 1, of_queries, of_queries + of_keys),
                   slice(qkv, 1, of_queries + of_keys, qkv.shape[1]), lengths, options);
}

Array cross_entropy(const Array& logits, const Ids& labels, const CrossEntropyOptions& options) {
  const Index classes = logits.shape[1];
  const Array weights(options.class_weights.defined() ? options.class_weights : Tensor::full({classes}, 1));
  const Array costs = -log_softmax(logits) * weights;
  const Array spread = mean(costs, 1);
  const double smoothing = options.smoothing;
  Array losses = Array::zeros({labels.size()});
  double weight = 0;
  for (Index item = 0; item < labels.size(); ++item) {
    if (labels[item] == no_label) continue;
    losses.values[item] =
        ((1 - smoothing) * costs.values[(item * classes) + labels[item]]) + (smoothing * spread.values[item]);
    weight += weights.values[labels[item]];
  }
  if (options.reduction == Reduction::none) return losses;
  return weight > 0 ? sum(losses) / weight : 0;
}

Array soft_cross_entropy(const Array& logits, const Array& targets, Reduction reduction) {
  return -reduced(sum(targets * log_softmax(logits), 1), reduction);
}

Array binary_cross_entropy(const Array& logits, const Array& targets, Reduction reduction) {
  return -reduced((targets * log(sigmoid(logits))) + ((1 - targets) * log(sigmoid(-logits))), reduction);
}

Array squared_error(const Array& predictions, const Array& targets, Reduction reduction) {
  return reduced(pow(predictions - targets, 2), reduction);
}

}  // namespace heed::reference
