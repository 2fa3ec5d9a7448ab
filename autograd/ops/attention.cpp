#include <array>
#include <heed/autograd/detail/op_support.hpp>
#include <heed/autograd/detail/variable.hpp>
#include <heed/autograd/ops.hpp>
#include <heed/core/kernels/attention.hpp>

namespace heed {
namespace {

/// The columns of a tensor that hold Q, K or V for all heads.
struct Columns {
  Tensor tensor;
  Lengths lengths;
  Index first;
  Index count;
  Index group = 1;  // how many query heads share each of its heads

  static Columns all_of(const char* op, const Tensor& x, const Lengths& lengths) {
    detail::require_sequences(op, x, lengths);
    return {x, lengths, 0, x.shape()[1]};
  }
};

Index key_heads_of(const AttentionOptions& options) {
  return options.key_heads == 0 ? options.heads : options.key_heads;
}

void check_heads(const char* op, const AttentionOptions& options) {
  if (options.key_heads < 0 || (options.key_heads > 0 && options.heads % options.key_heads != 0)) {
    throw Error("{}: {} heads cannot be grouped under {} key heads", op, options.heads, options.key_heads);
  }
}

void check_bias(const char* op, const Lengths& queries, const Lengths& keys,
                const AttentionOptions& options) {
  const Shape& shape = options.bias.shape();
  Index max_keys = 0;
  for (Index i = 0; i < keys.size(); ++i) max_keys = std::max(max_keys, queries[i] > 0 ? keys[i] : 0);
  if ((shape.rank() == 2 || (shape.rank() == 3 && shape[0] == options.heads)) && shape[-1] == max_keys &&
      (shape[-2] == queries.total() || shape[-2] == queries.longest()))
    return;
  throw Error(
      "{0}: bias {1} must be [{2}, {4}] with a row for each query, or [{3}, {4}] for all sequences to share; "
      "an axis of {5} heads may come first",
      op, shape.str(), queries.total(), queries.longest(), max_keys, options.heads);
}

void check_attention(const char* op, const std::array<Columns, 3>& qkv, const AttentionOptions& options) {
  const auto& [q, k, v] = qkv;
  const Tensor& bias = options.relative_bias;
  check_heads(op, options);
  const Index key_heads = key_heads_of(options);
  if (options.key_heads == 0 ? q.count != k.count : q.count * key_heads != k.count * options.heads) {
    throw Error("{}: queries {} do not fit keys {}: the widths{} differ", op, q.tensor.shape().str(),
                k.tensor.shape().str(), options.key_heads == 0 ? "" : " of their heads");
  }
  if (options.heads < 1 || k.count == 0 || k.count % key_heads != 0 || v.count % key_heads != 0) {
    throw Error("{}: keys of width {} and values of width {} cannot be split into {} heads", op, k.count,
                v.count, key_heads);
  }
  if (bias.defined() && (bias.rank() != 2 || bias.shape()[0] != options.heads || bias.shape()[1] % 2 == 0)) {
    throw Error("{}: relative bias {} must be [{}, 2·reach + 1]", op, bias.shape().str(), options.heads);
  }
  if (options.window < 0) throw Error("{}: the window cannot be {}", op, options.window);
  if (q.lengths.size() != k.lengths.size()) {
    throw Error("{}: {} sequences of queries do not fit {} of keys", op, q.lengths.size(), k.lengths.size());
  }
  if (options.bias.defined()) check_bias(op, q.lengths, k.lengths, options);
  for (Index i = 0; (options.causal || options.window > 0) && i < q.lengths.size(); ++i) {
    if (q.lengths[i] <= k.lengths[i]) continue;
    throw Error("{}: sequence {} has {} queries and only {} keys, too few for causal or windowed attention",
                op, i, q.lengths[i], k.lengths[i]);
  }
}

/// Attention over a batch, as one independent piece of work for each head of each sequence.
class BatchAttention {
 public:
  BatchAttention(const char* op, std::array<Columns, 3> qkv, const AttentionOptions& options)
      : qkv_(std::move(qkv)), options_(options), heads_(options.heads) {
    check_attention(op, qkv_, options);
    qkv_[1].group = qkv_[2].group = heads_ / key_heads_of(options);
  }

  /// `weights`, if given, gets the weights of each sequence.
  Tensor forward(bool for_backward, const std::vector<float*>* weights = nullptr) {
    constexpr Index piece_queries = 288;  // a long sequence is shared out by its queries too
    struct Piece {
      Index sequence, head, first_query;
    };
    std::vector<Piece> pieces;
    for (Index sequence = 0; sequence < queries().size(); ++sequence) {
      for (Index head = 0; head < heads_ && keys()[sequence] > 0; ++head) {
        for (Index query = 0; query < queries()[sequence]; query += piece_queries)
          pieces.push_back({sequence, head, query});
      }
    }

    context_ = per_query(qkv_[2].count * qkv_[2].group);
    if (for_backward) log_normalisers_ = Tensor::empty({heads_, queries().total()});
    float* context = context_.mutable_data();
    float* normalisers = log_normalisers_.mutable_data();
    const Columns joined = like_context(context_);
    parallel_for(std::ssize(pieces), 1, [&](Index number, Index /*end*/) {
      const auto [sequence, head, first] = pieces[number];
      const Index rows = queries()[sequence];
      const Index columns = keys()[sequence];
      kernels::attend(
          inputs(sequence, head), first, std::min(rows, first + piece_queries),
          {.context = output(joined, context, sequence, head),
           .log_normalisers = for_backward ? normalisers + normaliser_offset(sequence, head) : nullptr,
           .weights = {weights != nullptr ? (*weights)[sequence] + (head * rows * columns) : nullptr,
                       columns}});
    });
    return context_;
  }

  /// Fills gradients shaped like the tensors of Q, K and V. The op's inputs from `first_bias` on are the
  /// relative bias and the bias, whose gradients go to the pass.
  void backward(Backward& pass, const std::array<float*, 3>& gradients, int first_bias) const {
    const Index reach_width = pass.wants(first_bias) ? options_.relative_bias.shape()[1] : 0;
    const Index bias_width = pass.wants(first_bias + 1) ? options_.bias.shape()[-1] : 0;
    Tensor partial = Tensor::zeros({queries().size(), heads_ * reach_width});
    Tensor d_scores = Tensor::zeros({heads_, queries().total(), bias_width});
    float* d_relative = partial.mutable_data();
    float* d_bias = d_scores.mutable_data();
    const Columns joined = like_context(context_);
    const Columns d_joined = like_context(pass.gradient());
    const Index group = qkv_[1].group;
    parallel_for(queries().size() * heads_, group, [&](Index begin, Index end) {
      for (Index piece = begin; piece < end && keys()[piece / heads_] > 0; ++piece) {
        const Index sequence = piece / heads_;
        const Index head = piece % heads_;
        const Index first_query = normaliser_offset(sequence, head);
        const auto part = [&](int i) { return output(qkv_[i], gradients[i], sequence, head); };
        kernels::HeadGradients parts{part(0), part(1), part(2)};
        parts.k.accumulate = parts.v.accumulate = piece > begin;
        if (reach_width > 0) parts.relative_bias = d_relative + (piece * reach_width);
        if (bias_width > 0) parts.bias = {d_bias + (first_query * bias_width), bias_width};
        kernels::attend_backward(inputs(sequence, head), view(joined, sequence, head),
                                 log_normalisers_.data() + first_query, view(d_joined, sequence, head),
                                 parts);
      }
    });
    if (reach_width > 0) pass.add(first_bias, reshape(sum(partial, 0), options_.relative_bias.shape()));
    if (bias_width > 0) pass.add(first_bias + 1, summed_like_bias(d_scores));
  }

  /// A row for each query. No kernel writes those of queries that have no keys, so they start as zeros.
  Tensor per_query(Index width) const {
    for (Index i = 0; i < keys().size(); ++i) {
      if (keys()[i] == 0 && queries()[i] > 0) return Tensor::zeros({queries().total(), width});
    }
    return Tensor::empty({queries().total(), width});
  }

 private:
  const Lengths& queries() const { return qkv_[0].lengths; }
  const Lengths& keys() const { return qkv_[1].lengths; }
  Columns like_context(const Tensor& x) const { return {x, queries(), 0, x.shape()[1]}; }

  kernels::Matrix view(const Columns& columns, Index sequence, Index head) const {
    const Index width = columns.count * columns.group / heads_;
    const Index stride = columns.tensor.shape()[1];
    return {columns.tensor.data() + (columns.lengths.start(sequence) * stride) + columns.first +
                (head / columns.group * width),
            columns.lengths[sequence], width, stride};
  }

  /// The same rows and columns as `view`, in another tensor of that shape.
  kernels::Output output(const Columns& like, float* data, Index sequence, Index head) const {
    const kernels::Matrix source = view(like, sequence, head);
    return {data + (source.data - like.tensor.data()), source.row_stride};
  }

  kernels::Head inputs(Index sequence, Index head) const {
    kernels::Head result{.q = view(qkv_[0], sequence, head),
                         .k = view(qkv_[1], sequence, head),
                         .v = view(qkv_[2], sequence, head),
                         .offset = keys()[sequence] - queries()[sequence],
                         .relu = options_.weighting == Weighting::relu};
    if (options_.window > 0) result.before = result.after = std::min(options_.window, keys()[sequence]);
    if (options_.causal) result.after = 0;
    if (const Tensor& bias = options_.relative_bias; bias.defined()) {
      result.relative_bias = bias.data() + (head * bias.shape()[1]);
      result.reach = bias.shape()[1] / 2;
    }
    if (const Tensor& bias = options_.bias; bias.defined()) {
      const Index columns = bias.shape()[-1];
      const Index row = (bias.rank() == 3 ? head * bias.shape()[1] : 0) + first_bias_row(sequence);
      result.bias = kernels::Matrix::dense(bias.data() + (row * columns), queries()[sequence], columns);
    }
    return result;
  }

  Index first_bias_row(Index sequence) const {
    return options_.bias.shape()[-2] == queries().total() ? queries().start(sequence) : 0;
  }

  /// From `[heads, queries of the batch, keys]`.
  Tensor summed_like_bias(const Tensor& d_scores) const {
    std::vector<Id> rows;
    const Shape& shape = options_.bias.shape();
    for (Index head = 0; head < heads_; ++head) {
      for (Index sequence = 0; sequence < queries().size(); ++sequence) {
        const Index first = (shape.rank() == 3 ? head * shape[1] : 0) + first_bias_row(sequence);
        for (Index query = 0; query < queries()[sequence]; ++query)
          rows.push_back(static_cast<Id>(first + query));
      }
    }
    const Shape table{(shape.rank() == 3 ? heads_ : 1) * shape[-2], shape[-1]};
    detail::GradientSum sum;
    sum.add_rows(table, std::move(rows), {}, d_scores.data());
    return reshape(sum.read(table, 1), shape);
  }

  Index normaliser_offset(Index sequence, Index head) const {
    return (head * queries().total()) + queries().start(sequence);
  }

  std::array<Columns, 3> qkv_;
  AttentionOptions options_;
  Index heads_;
  Tensor context_;
  Tensor log_normalisers_;  // [heads, queries]
};

Tensor attend_separate(const char* op, const Tensor& q, const Tensor& k, const Tensor& v,
                       const Lengths& queries, const Lengths& keys, const AttentionOptions& options) {
  BatchAttention batch(
      op, {Columns::all_of(op, q, queries), Columns::all_of(op, k, keys), Columns::all_of(op, v, keys)},
      options);
  const std::vector inputs{q, k, v, options.relative_bias, options.bias};
  const Tensor y = batch.forward(is_recorded(inputs));
  return record(op, y, inputs,
                [batch, width = q.shape()[1], of_keys = k.shape(), of_values = v.shape()](Backward& pass) {
                  std::array d{batch.per_query(width), Tensor::empty(of_keys), Tensor::empty(of_values)};
                  batch.backward(pass, {d[0].mutable_data(), d[1].mutable_data(), d[2].mutable_data()}, 3);
                  for (int i = 0; i < 3; ++i) pass.add(i, d[i]);
                });
}

/// The weights are what attention gives if the value of key j is the one-hot vector j. That has a gradient.
std::vector<Tensor> recorded_weights(const char* op, const Tensor& q, const Tensor& k, const Lengths& queries,
                                     const Lengths& keys, const AttentionOptions& options) {
  const Index longest = std::max<Index>(keys.longest(), 1);
  const Index key_heads = key_heads_of(options);
  Tensor one_hot = Tensor::zeros({keys.total(), key_heads * longest});
  float* row = one_hot.mutable_data();
  for (Index i = 0; i < keys.size(); ++i) {
    for (Index key = 0; key < keys[i]; ++key) {
      for (Index head = 0; head < key_heads; ++head, row += longest) row[key] = 1;
    }
  }
  const Tensor all = reshape(attend_separate(op, q, k, one_hot, queries, keys, options),
                             {queries.total(), options.heads, longest});
  std::vector<Tensor> weights;
  weights.reserve(queries.size());
  for (Index i = 0; i < queries.size(); ++i)
    weights.push_back(
        transpose(slice(slice(all, 0, queries.start(i), queries.start(i + 1)), 2, 0, keys[i]), 0, 1));
  return weights;
}

std::vector<Tensor> weights_of_heads(const char* op, const Tensor& q, const Tensor& k, const Lengths& queries,
                                     const Lengths& keys, const AttentionOptions& options) {
  BatchAttention batch(op, {Columns::all_of(op, q, queries), Columns::all_of(op, k, keys), {k, keys, 0, 0}},
                       options);
  if (is_recorded({q, k, options.relative_bias, options.bias}))
    return recorded_weights(op, q, k, queries, keys, options);
  std::vector<Tensor> weights;
  std::vector<float*> destinations;
  destinations.reserve(queries.size());
  for (Index i = 0; i < queries.size(); ++i) {
    destinations.push_back(
        weights.emplace_back(Tensor::zeros({options.heads, queries[i], keys[i]})).mutable_data());
  }
  batch.forward(false, &destinations);
  return weights;
}

}  // namespace

Tensor attention(const Tensor& q, const Tensor& k, const Tensor& v, const Lengths& lengths,
                 const AttentionOptions& options) {
  return attend_separate("attention", q, k, v, lengths, lengths, options);
}

Tensor attention(const Tensor& qkv, const Lengths& lengths, const AttentionOptions& options) {
  detail::require_sequences("attention", qkv, lengths);
  check_heads("attention", options);
  const Index group = options.key_heads > 0 ? std::max(options.heads / options.key_heads, 1) : 1;
  const Index width = qkv.shape()[1] / (group + 2);  // of the keys, and of the values
  if (qkv.shape()[1] % (group + 2) != 0)
    throw Error("attention: {} cannot be split into queries, keys and values", qkv.shape().str());
  const auto part = [&](Index first, Index count) {
    return Columns{qkv, lengths, first * width, count * width};
  };
  BatchAttention batch("attention", {part(0, group), part(group, 1), part(group + 1, 1)}, options);
  const std::vector inputs{qkv, options.relative_bias, options.bias};
  const Tensor y = batch.forward(is_recorded(inputs));
  return record("attention", y, inputs, [batch, shape = qkv.shape()](Backward& pass) {
    Tensor d_qkv = Tensor::empty(shape);
    float* d = d_qkv.mutable_data();
    batch.backward(pass, {d, d, d}, 1);
    pass.add(0, d_qkv);
  });
}

Tensor cross_attention(const Tensor& q, const Tensor& k, const Tensor& v, const Lengths& query_lengths,
                       const Lengths& key_lengths, const AttentionOptions& options) {
  return attend_separate("cross_attention", q, k, v, query_lengths, key_lengths, options);
}

std::vector<Tensor> attention_weights(const Tensor& q, const Tensor& k, const Lengths& lengths,
                                      const AttentionOptions& options) {
  return weights_of_heads("attention_weights", q, k, lengths, lengths, options);
}

std::vector<Tensor> cross_attention_weights(const Tensor& q, const Tensor& k, const Lengths& query_lengths,
                                            const Lengths& key_lengths, const AttentionOptions& options) {
  return weights_of_heads("cross_attention_weights", q, k, query_lengths, key_lengths, options);
}

}  // namespace heed
