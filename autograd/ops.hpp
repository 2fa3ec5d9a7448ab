#pragma once

#include <concepts>
#include <heed/core/ids.hpp>
#include <heed/core/lengths.hpp>
#include <heed/core/tensor.hpp>
#include <vector>

// Every op returns a new tensor, and throws an Error that names it when its arguments do not fit.
// A negative axis counts from the end.
namespace heed {

namespace detail {
struct TensorOrNumber : Tensor {
  TensorOrNumber(const Tensor& tensor) : Tensor(tensor) {}
  TensorOrNumber(float number) : Tensor(scalar(number)) {}
};
}  // namespace detail

// Arithmetic. Shapes broadcast as in NumPy.

Tensor operator+(const Tensor& a, const Tensor& b);
Tensor operator-(const Tensor& a, const Tensor& b);
Tensor operator*(const Tensor& a, const Tensor& b);
Tensor operator/(const Tensor& a, const Tensor& b);
Tensor operator+(const Tensor& a, float b);
Tensor operator-(const Tensor& a, float b);
Tensor operator*(const Tensor& a, float b);
Tensor operator/(const Tensor& a, float b);
Tensor operator+(float a, const Tensor& b);
Tensor operator-(float a, const Tensor& b);
Tensor operator*(float a, const Tensor& b);
Tensor operator/(float a, const Tensor& b);
Tensor operator-(const Tensor& x);

/// A comparison gives 1 where it holds and 0 elsewhere, as a constant.
Tensor operator<(const detail::TensorOrNumber& a, const detail::TensorOrNumber& b);
Tensor operator<=(const detail::TensorOrNumber& a, const detail::TensorOrNumber& b);
Tensor operator>(const detail::TensorOrNumber& a, const detail::TensorOrNumber& b);
Tensor operator>=(const detail::TensorOrNumber& a, const detail::TensorOrNumber& b);
Tensor operator==(const detail::TensorOrNumber& a, const detail::TensorOrNumber& b);
Tensor operator!=(const detail::TensorOrNumber& a, const detail::TensorOrNumber& b);

/// Of each pair of elements. Equal ones share the gradient.
Tensor maximum(const detail::TensorOrNumber& a, const detail::TensorOrNumber& b);
Tensor minimum(const detail::TensorOrNumber& a, const detail::TensorOrNumber& b);

/// `a` where `condition` is not 0, and `b` elsewhere. What is not chosen may be NaN or infinite.
Tensor where(const Tensor& condition, const Tensor& a, const Tensor& b);
Tensor where(const Tensor& condition, const Tensor& a, float b);

// Functions of each element.

Tensor abs(const Tensor& x);
/// −1, 0 or 1.
Tensor sign(const Tensor& x);
/// Throws if `low` is above `high`. Either may be infinite.
Tensor clamp(const Tensor& x, float low, float high);
Tensor exp(const Tensor& x);
Tensor log(const Tensor& x);
Tensor sqrt(const Tensor& x);
Tensor pow(const Tensor& x, float exponent);
Tensor sin(const Tensor& x);
Tensor cos(const Tensor& x);
Tensor tanh(const Tensor& x);
Tensor sigmoid(const Tensor& x);
/// log(1 + eˣ), which does not overflow. It is a template so that a script's own `softplus` is preferred to
/// it.
template <class = void>
Tensor softplus(const Tensor& x);
Tensor relu(const Tensor& x);
/// x·Φ(x), with the exact normal distribution function.
Tensor gelu(const Tensor& x);
/// x·sigmoid(x)
Tensor silu(const Tensor& x);
/// Under a training tape, zeroes each element with probability `rate`, in [0, 1), and scales up the others.
Tensor dropout(const Tensor& x, float rate);

// Products.

/// `[..., m, k] × [..., k, n] → [..., m, n]`. The leading axes are equal, or one side has none.
Tensor matmul(const Tensor& a, const Tensor& b);

/// `gelu_tanh` is the approximation of `gelu` by tanh, which GPT-2 was trained with.
enum class Activation { none, relu, gelu, silu, gelu_tanh };

struct LinearOptions {
  Activation activation = Activation::none;
  float dropout = 0;
  Tensor residual{};  // of the result's shape
};
/// `residual + dropout(activation(x·weightᵀ + bias))` in one pass.
/// x `[..., in]`, weight `[out, in]`, bias `[out]` or absent → `[..., out]`.
Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias = {},
              const LinearOptions& options = {});

// Rearranging.

/// Shares the values of `x`, whose number must be that of `shape`.
Tensor reshape(const Tensor& x, const Shape& shape);
/// One size may be −1, which is inferred from the others.
Tensor reshape(const Tensor& x, std::initializer_list<Index> sizes);
/// Swaps two axes.
Tensor transpose(const Tensor& x, int first = -2, int second = -1);
/// Axis i of the result is `axes[i]` of `x`. Throws unless that names each axis once.
Tensor permute(const Tensor& x, const std::vector<int>& axes);
/// Positions [begin, end) of an axis.
Tensor slice(const Tensor& x, int axis, Index begin, Index end);
/// Throws if there is no part, or the parts differ on another axis.
Tensor concatenate(const std::vector<Tensor>& parts, int axis);
/// Joins parts of one shape along a new axis.
Tensor stack(const std::vector<Tensor>& parts, int axis = 0);
/// The given positions of an axis, in any order and with repeats.
Tensor gather(const Tensor& x, int axis, const Ids& positions);
/// The reverse of `gather`: `x`, with slice i of `source` added at `positions[i]` of an axis. Repeats add up.
Tensor index_add(const Tensor& x, int axis, const Ids& positions, const Tensor& source);
/// As `gather`, with a position of its own for each element of the result, in the result's order. With
/// labels, or with the positions of `argmax` or `topk`: `take_along(x, -1, positions)` is `[rows, n] → [rows,
/// positions / rows]`.
Tensor take_along(const Tensor& x, int axis, const Ids& positions);

// Reductions: of everything to a scalar, or of one axis, which goes away unless kept with size 1.
// The mean, maximum and minimum of nothing are 0. The first of equal maxima or minima gets the gradient.

enum class KeepAxis : bool { no, yes };

Tensor sum(const Tensor& x);
Tensor mean(const Tensor& x);
Tensor max(const Tensor& x);
Tensor min(const Tensor& x);
Tensor sum(const Tensor& x, int axis, KeepAxis keep = KeepAxis::no);
Tensor mean(const Tensor& x, int axis, KeepAxis keep = KeepAxis::no);
Tensor max(const Tensor& x, int axis, KeepAxis keep = KeepAxis::no);
Tensor min(const Tensor& x, int axis, KeepAxis keep = KeepAxis::no);
template <std::floating_point Number>
void max(const Tensor& x, Number) = delete;  // a number is no axis: write maximum(x, number)
template <std::floating_point Number>
void min(const Tensor& x, Number) = delete;  // write minimum(x, number)
/// For each row, the position of its first maximum along the last axis.
Ids argmax(const Tensor& x);
/// log Σ eˣ, which does not overflow. Of nothing, or of −∞ alone, it is −∞.
Tensor logsumexp(const Tensor& x, int axis = -1, KeepAxis keep = KeepAxis::no);

/// The running sums along an axis, in the shape of `x`.
Tensor cumsum(const Tensor& x, int axis);

struct TopK {
  Tensor values;  // [..., k]
  Ids positions;  // of each value, along the last axis
};
/// The `k` largest of each row along the last axis, in descending order. Ties go to the lower position.
TopK topk(const Tensor& x, Index k);

// Normalising along the last axis.

Tensor softmax(const Tensor& x);
Tensor log_softmax(const Tensor& x);
/// weight and bias `[width]`.
Tensor layer_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, float epsilon = 1e-5F);
/// `weight · x / √(mean(x²) + epsilon)`, with weight `[width]`.
Tensor rms_norm(const Tensor& x, const Tensor& weight, float epsilon = 1e-6F);
/// Gives each row length 1, for cosines. A row of zeros stays so.
Tensor normalize(const Tensor& x);

// Lookups. The table's gradient holds only the rows that were used. An id outside the table throws.

/// table `[rows, width]` → `[ids, width]`.
Tensor embedding(const Tensor& table, const Ids& ids);
/// The sum of the rows of each bag: `bags` divides `ids` → `[bags, width]`. An empty bag gives zeros.
Tensor embedding_bag(const Tensor& table, const Ids& ids, const Lengths& bags);

// Sequences.

enum class Pooling { mean, sum, max, first, last };
/// `[tokens, width] → [sequences, width]`. An empty sequence gives zeros.
Tensor pool(const Tensor& x, const Lengths& lengths, Pooling pooling = Pooling::mean);
/// Each sequence's row for every one of its tokens: `[sequences, width] → [tokens, width]`.
Tensor spread(const Tensor& x, const Lengths& lengths);
/// Over the tokens of each sequence, for each column alone: `[tokens, width] → [tokens, width]`.
Tensor softmax(const Tensor& x, const Lengths& lengths);

/// What turns a query's scores into weights. `relu` is max(score, 0), divided by the number of keys it sees.
enum class Weighting { softmax, relu };

struct AttentionOptions {
  int heads = 1;
  /// `[heads, 2·reach + 1]`, added to the scores: column `reach + (key − query)`, the distance cut to ±reach.
  Tensor relative_bias{};
  /// A query sees no key after its own position.
  bool causal = false;
  /// If positive, a query sees only keys up to this far away, so the time is linear in the length.
  Index window = 0;
  Weighting weighting = Weighting::softmax;
  /// Added to the scores; −∞ hides a key, and a query that sees none gives zeros. It is `[rows, keys]`, or
  /// `[heads, rows, keys]`, where column j is for a sequence's key j, up to the longest. There is a row for
  /// each query of the batch, or else as many as the longest sequence has, and all sequences share them. With
  /// `relu`, a hidden key still counts in the divisor.
  Tensor bias{};
  /// If positive, the number of key and value heads; each serves a group of adjacent query heads.
  int key_heads = 0;
};
/// `softmax(QKᵀ / √d_k) V` within each sequence and head, in memory linear in the length.
/// q and k `[tokens, heads·d_k]`, v `[tokens, heads·d_v]` → `[tokens, heads·d_v]`.
Tensor attention(const Tensor& q, const Tensor& k, const Tensor& v, const Lengths& lengths,
                 const AttentionOptions& options = {});
/// The same, with Q, K and V side by side: `[tokens, 3·width] → [tokens, width]`.
Tensor attention(const Tensor& qkv, const Lengths& lengths, const AttentionOptions& options = {});
/// Sequence i of the queries attends to sequence i of the keys and values; one with no keys gives zeros. The
/// queries take the positions of the last keys, as with a key-value cache. So `causal` and `window` need at
/// least as many keys as queries.
Tensor cross_attention(const Tensor& q, const Tensor& k, const Tensor& v, const Lengths& query_lengths,
                       const Lengths& key_lengths, const AttentionOptions& options = {});
/// The weights that `attention` uses: `[heads, queries, keys]` for each sequence.
std::vector<Tensor> attention_weights(const Tensor& q, const Tensor& k, const Lengths& lengths,
                                      const AttentionOptions& options = {});
/// The same for `cross_attention`.
std::vector<Tensor> cross_attention_weights(const Tensor& q, const Tensor& k, const Lengths& query_lengths,
                                            const Lengths& key_lengths, const AttentionOptions& options = {});

struct RotaryOptions {
  int heads = 1;
  float base = 10'000;
  Index first_position = 0;  // the position of each sequence's first token
  Ids positions{};           // if given, that of each token instead
  /// If positive, the heads fill only so many columns. The rest, such as the values beside them, stay.
  Index columns = 0;
};
/// Rotary positions, for queries and keys `[tokens, heads·d]` with d even. In each head of the token at
/// position p, columns i and i + d/2 are rotated as a pair by the angle p / base^(2i/d).
Tensor rotate_positions(const Tensor& x, const Lengths& lengths, const RotaryOptions& options = {});

// Losses. Each is a scalar mean that carries its weight (see `loss_weight`). The mean of no items is 0.

/// `none` gives the loss of each item instead, as an ordinary tensor: `[items]`, or the shape of the targets
/// where each element is an item.
enum class Reduction { mean, none };

struct CrossEntropyOptions {
  Tensor class_weights{};  // [classes]
  float smoothing = 0;     // the fraction of each target that is spread evenly over the classes
  Reduction reduction = Reduction::mean;  // with `none`, an item labelled `no_label` has the loss 0
};
/// logits `[items, classes]`. Items labelled `no_label` are ignored. Class weights act as in PyTorch; the
/// loss weight is the summed class weight of the labelled items.
Tensor cross_entropy(const Tensor& logits, const Ids& labels, const CrossEntropyOptions& options = {});
/// Against probabilities `[items, classes]`, as in distillation. The loss weight is the number of items.
Tensor soft_cross_entropy(const Tensor& logits, const Tensor& targets, Reduction reduction = Reduction::mean);
/// From logits, against targets in [0, 1] of the same shape. The loss weight is the number of elements.
Tensor binary_cross_entropy(const Tensor& logits, const Tensor& targets,
                            Reduction reduction = Reduction::mean);
/// Of two tensors of one shape. The loss weight is the number of elements.
Tensor squared_error(const Tensor& predictions, const Tensor& targets, Reduction reduction = Reduction::mean);

}  // namespace heed
