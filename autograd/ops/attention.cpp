#include <array>
#include <heed/autograd/detail/op_support.hpp>
#include <heed/autograd/ops.hpp>
#include <heed/core/kernels/attention.hpp>

namespace heed {
namespace {

/// The columns of a tensor that hold Q, K or V for all heads.
struct Columns {
  Tensor tensor;
  Index first;
  Index count;

  static Columns all_of(const Tensor& x) { return {x, 0, x.shape()[1]}; }
};

/// Attention over a batch, as one independent piece of work for each head of each sequence.
class BatchAttention {
 public:
  BatchAttention(const char* op, std::array<Columns, 3> qkv, Lengths lengths, const AttentionOptions& options)
      : qkv_(std::move(qkv)),
        lengths_(std::move(lengths)),
        heads_(options.heads),
        bias_(options.relative_bias) {
    const auto& [q, k, v] = qkv_;
    if (q.count != k.count) {
      throw Error("{}: queries {} do not fit keys {}: the widths differ", op, q.tensor.shape().str(),
                  k.tensor.shape().str());
    }
    if (heads_ < 1 || k.count == 0 || k.count % heads_ != 0 || v.count % heads_ != 0) {
      throw Error("{}: keys of width {} and values of width {} cannot be split into {} heads", op, k.count,
                  v.count, heads_);
    }
    if (bias_.defined() && (bias_.rank() != 2 || bias_.shape()[0] != heads_ || bias_.shape()[1] % 2 == 0)) {
      throw Error("{}: relative bias {} must be [{}, 2·reach + 1]", op, bias_.shape().str(), heads_);
    }
  }

  /// `weights`, if given, gets the weights of each sequence.
  Tensor forward(bool for_backward, const std::vector<float*>* weights = nullptr) {
    constexpr Index piece_queries = 288;  // a long sequence is shared out by its queries too
    struct Piece {
      Index sequence, head, first_query;
    };
    std::vector<Piece> pieces;
    for (Index sequence = 0; sequence < lengths_.size(); ++sequence) {
      for (Index head = 0; head < heads_; ++head) {
        for (Index query = 0; query < lengths_[sequence]; query += piece_queries)
          pieces.push_back({sequence, head, query});
      }
    }

    context_ = Tensor::empty({lengths_.total(), qkv_[2].count});
    if (for_backward) log_normalisers_ = Tensor::empty({heads_, lengths_.total()});
    float* context = context_.mutable_data();
    float* normalisers = log_normalisers_.mutable_data();
    const Columns joined = Columns::all_of(context_);
    parallel_for(std::ssize(pieces), 1, [&](Index number, Index /*end*/) {
      const auto [sequence, head, first] = pieces[number];
      const Index length = lengths_[sequence];
      kernels::attend(
          inputs(sequence, head), first, std::min(length, first + piece_queries),
          {.context = output(joined, context, sequence, head),
           .log_normalisers = for_backward ? normalisers + normaliser_offset(sequence, head) : nullptr,
           .weights = weights != nullptr ? (*weights)[sequence] + (head * length * length) : nullptr});
    });
    return context_;
  }

  /// Fills gradients shaped like the tensors of Q, K and V, and returns that of the bias if it is wanted.
  Tensor backward(const Tensor& d_context, const std::array<float*, 3>& gradients, bool wants_bias) const {
    const Index bias_width = wants_bias ? bias_.shape()[1] : 0;
    Tensor partial = Tensor::zeros({lengths_.size(), heads_ * bias_width});
    float* d_bias = partial.mutable_data();
    const Columns joined = Columns::all_of(context_);
    const Columns d_joined = Columns::all_of(d_context);
    parallel_for(lengths_.size() * heads_, 1, [&](Index piece, Index /*end*/) {
      const Index sequence = piece / heads_;
      const Index head = piece % heads_;
      if (lengths_[sequence] == 0) return;
      const auto part = [&](int i) { return output(qkv_[i], gradients[i], sequence, head); };
      kernels::attend_backward(
          inputs(sequence, head), view(joined, sequence, head),
          log_normalisers_.data() + normaliser_offset(sequence, head), view(d_joined, sequence, head),
          {part(0), part(1), part(2), wants_bias ? d_bias + (piece * bias_width) : nullptr});
    });
    return wants_bias ? reshape(sum(partial, 0), bias_.shape()) : Tensor();
  }

 private:
  kernels::Matrix view(const Columns& columns, Index sequence, Index head) const {
    const Index width = columns.count / heads_;
    const Index stride = columns.tensor.shape()[1];
    return {columns.tensor.data() + (lengths_.start(sequence) * stride) + columns.first + (head * width),
            lengths_[sequence], width, stride};
  }

  /// The same place as `view`, in another tensor of that shape.
  kernels::Output output(const Columns& like, float* data, Index sequence, Index head) const {
    const kernels::Matrix place = view(like, sequence, head);
    return {data + (place.data - like.tensor.data()), place.row_stride};
  }

  kernels::Head inputs(Index sequence, Index head) const {
    kernels::Head result{view(qkv_[0], sequence, head), view(qkv_[1], sequence, head),
                         view(qkv_[2], sequence, head)};
    if (bias_.defined()) {
      result.relative_bias = bias_.data() + (head * bias_.shape()[1]);
      result.reach = bias_.shape()[1] / 2;
    }
    return result;
  }

  Index normaliser_offset(Index sequence, Index head) const {
    return (head * lengths_.total()) + lengths_.start(sequence);
  }

  std::array<Columns, 3> qkv_;
  Lengths lengths_;
  Index heads_;
  Tensor bias_;
  Tensor context_;
  Tensor log_normalisers_;  // [heads, tokens]
};

}  // namespace

Tensor attention(const Tensor& q, const Tensor& k, const Tensor& v, const Lengths& lengths,
                 const AttentionOptions& options) {
  for (const Tensor* x : {&q, &k, &v}) detail::require_sequences("attention", *x, lengths);
  BatchAttention batch("attention", {Columns::all_of(q), Columns::all_of(k), Columns::all_of(v)}, lengths,
                       options);
  const std::vector inputs{q, k, v, options.relative_bias};
  const Tensor y = batch.forward(is_recorded(inputs));
  return record("attention", y, inputs, [batch, keys = k.shape(), values = v.shape()](Backward& pass) {
    std::array d{Tensor::empty(keys), Tensor::empty(keys), Tensor::empty(values)};
    pass.add(3,
             batch.backward(pass.gradient(), {d[0].mutable_data(), d[1].mutable_data(), d[2].mutable_data()},
                            pass.wants(3)));
    for (int i = 0; i < 3; ++i) pass.add(i, d[i]);
  });
}

Tensor attention(const Tensor& qkv, const Lengths& lengths, const AttentionOptions& options) {
  detail::require_sequences("attention", qkv, lengths);
  const Index width = qkv.shape()[1] / 3;
  if (qkv.shape()[1] % 3 != 0)
    throw Error("attention: {} cannot be split into queries, keys and values", qkv.shape().str());
  BatchAttention batch("attention", {{{qkv, 0, width}, {qkv, width, width}, {qkv, 2 * width, width}}},
                       lengths, options);
  const std::vector inputs{qkv, options.relative_bias};
  const Tensor y = batch.forward(is_recorded(inputs));
  return record("attention", y, inputs, [batch, shape = qkv.shape()](Backward& pass) {
    Tensor d_qkv = Tensor::empty(shape);
    float* d = d_qkv.mutable_data();
    pass.add(1, batch.backward(pass.gradient(), {d, d, d}, pass.wants(1)));
    pass.add(0, d_qkv);
  });
}

std::vector<Tensor> attention_weights(const Tensor& q, const Tensor& k, const Lengths& lengths,
                                      const AttentionOptions& options) {
  for (const Tensor* x : {&q, &k}) detail::require_sequences("attention_weights", *x, lengths);
  BatchAttention batch("attention_weights", {Columns::all_of(q), Columns::all_of(k), {k, 0, 0}}, lengths,
                       options);
  std::vector<Tensor> weights;
  std::vector<float*> places;
  places.reserve(lengths.size());
  for (Index i = 0; i < lengths.size(); ++i) {
    places.push_back(
        weights.emplace_back(Tensor::empty({options.heads, lengths[i], lengths[i]})).mutable_data());
  }
  batch.forward(false, &places);
  return weights;
}

}  // namespace heed
