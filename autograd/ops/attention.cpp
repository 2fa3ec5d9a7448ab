#include <array>
#include <heed/autograd/detail/op_support.hpp>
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

  static Columns all_of(const char* op, const Tensor& x, const Lengths& lengths) {
    detail::require_sequences(op, x, lengths);
    return {x, lengths, 0, x.shape()[1]};
  }
};

void check_attention(const char* op, const std::array<Columns, 3>& qkv, const AttentionOptions& options) {
  const auto& [q, k, v] = qkv;
  const Tensor& bias = options.relative_bias;
  if (q.count != k.count) {
    throw Error("{}: queries {} do not fit keys {}: the widths differ", op, q.tensor.shape().str(),
                k.tensor.shape().str());
  }
  if (options.heads < 1 || k.count == 0 || k.count % options.heads != 0 || v.count % options.heads != 0) {
    throw Error("{}: keys of width {} and values of width {} cannot be split into {} heads", op, k.count,
                v.count, options.heads);
  }
  if (bias.defined() && (bias.rank() != 2 || bias.shape()[0] != options.heads || bias.shape()[1] % 2 == 0)) {
    throw Error("{}: relative bias {} must be [{}, 2·reach + 1]", op, bias.shape().str(), options.heads);
  }
  if (options.window < 0) throw Error("{}: the window cannot be {}", op, options.window);
  if (q.lengths.size() != k.lengths.size()) {
    throw Error("{}: {} sequences of queries do not fit {} of keys", op, q.lengths.size(), k.lengths.size());
  }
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

    context_ = per_query(qkv_[2].count);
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

  /// Fills gradients shaped like the tensors of Q, K and V, and returns that of the bias if it is wanted.
  Tensor backward(const Tensor& d_context, const std::array<float*, 3>& gradients, bool wants_bias) const {
    const Index bias_width = wants_bias ? options_.relative_bias.shape()[1] : 0;
    Tensor partial = Tensor::zeros({queries().size(), heads_ * bias_width});
    float* d_bias = partial.mutable_data();
    const Columns joined = like_context(context_);
    const Columns d_joined = like_context(d_context);
    parallel_for(queries().size() * heads_, 1, [&](Index piece, Index /*end*/) {
      const Index sequence = piece / heads_;
      const Index head = piece % heads_;
      if (keys()[sequence] == 0) return;
      const auto part = [&](int i) { return output(qkv_[i], gradients[i], sequence, head); };
      kernels::attend_backward(
          inputs(sequence, head), view(joined, sequence, head),
          log_normalisers_.data() + normaliser_offset(sequence, head), view(d_joined, sequence, head),
          {part(0), part(1), part(2), wants_bias ? d_bias + (piece * bias_width) : nullptr});
    });
    return wants_bias ? reshape(sum(partial, 0), options_.relative_bias.shape()) : Tensor();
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
    const Index width = columns.count / heads_;
    const Index stride = columns.tensor.shape()[1];
    return {
        columns.tensor.data() + (columns.lengths.start(sequence) * stride) + columns.first + (head * width),
        columns.lengths[sequence], width, stride};
  }

  /// The same place as `view`, in another tensor of that shape.
  kernels::Output output(const Columns& like, float* data, Index sequence, Index head) const {
    const kernels::Matrix place = view(like, sequence, head);
    return {data + (place.data - like.tensor.data()), place.row_stride};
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
    return result;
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
  const std::vector inputs{q, k, v, options.relative_bias};
  const Tensor y = batch.forward(is_recorded(inputs));
  return record(op, y, inputs, [batch, of_keys = k.shape(), of_values = v.shape()](Backward& pass) {
    std::array d{batch.per_query(of_keys[1]), Tensor::empty(of_keys), Tensor::empty(of_values)};
    pass.add(3,
             batch.backward(pass.gradient(), {d[0].mutable_data(), d[1].mutable_data(), d[2].mutable_data()},
                            pass.wants(3)));
    for (int i = 0; i < 3; ++i) pass.add(i, d[i]);
  });
}

std::vector<Tensor> weights_of_heads(const char* op, const Tensor& q, const Tensor& k, const Lengths& queries,
                                     const Lengths& keys, const AttentionOptions& options) {
  BatchAttention batch(op, {Columns::all_of(op, q, queries), Columns::all_of(op, k, keys), {k, keys, 0, 0}},
                       options);
  std::vector<Tensor> weights;
  std::vector<float*> places;
  places.reserve(queries.size());
  for (Index i = 0; i < queries.size(); ++i) {
    places.push_back(
        weights.emplace_back(Tensor::zeros({options.heads, queries[i], keys[i]})).mutable_data());
  }
  batch.forward(false, &places);
  return weights;
}

}  // namespace

Tensor attention(const Tensor& q, const Tensor& k, const Tensor& v, const Lengths& lengths,
                 const AttentionOptions& options) {
  return attend_separate("attention", q, k, v, lengths, lengths, options);
}

Tensor attention(const Tensor& qkv, const Lengths& lengths, const AttentionOptions& options) {
  detail::require_sequences("attention", qkv, lengths);
  const Index width = qkv.shape()[1] / 3;
  if (qkv.shape()[1] % 3 != 0)
    throw Error("attention: {} cannot be split into queries, keys and values", qkv.shape().str());
  const auto third = [&](Index i) { return Columns{qkv, lengths, i * width, width}; };
  BatchAttention batch("attention", {third(0), third(1), third(2)}, options);
  const std::vector inputs{qkv, options.relative_bias};
  const Tensor y = batch.forward(is_recorded(inputs));
  return record("attention", y, inputs, [batch, shape = qkv.shape()](Backward& pass) {
    Tensor d_qkv = Tensor::empty(shape);
    float* d = d_qkv.mutable_data();
    pass.add(1, batch.backward(pass.gradient(), {d, d, d}, pass.wants(1)));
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
