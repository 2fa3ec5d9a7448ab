#pragma once

#include <heed/autograd/ops.hpp>
#include <vector>

// Every op once more, as plain loops in double precision and with no backward rule. The signatures mirror
// those of ops.hpp, so that one expression can be evaluated both ways.
namespace heed::reference {

struct Array {
  Shape shape;
  std::vector<double> values;

  /// Absent, as for a missing bias.
  Array() = default;
  Array(double scalar) : values{scalar} {}
  explicit Array(const Tensor& x) : shape(x.shape()), values(x.values().begin(), x.values().end()) {}
  static Array zeros(const Shape& shape);

  Index size() const { return static_cast<Index>(values.size()); }
  Tensor rounded() const { return {shape, std::vector<float>(values.begin(), values.end())}; }
};

Array operator+(const Array& a, const Array& b);
Array operator-(const Array& a, const Array& b);
Array operator*(const Array& a, const Array& b);
Array operator/(const Array& a, const Array& b);
Array operator-(const Array& x);

Array operator<(const Array& a, const Array& b);
Array operator<=(const Array& a, const Array& b);
Array operator>(const Array& a, const Array& b);
Array operator>=(const Array& a, const Array& b);
Array operator==(const Array& a, const Array& b);
Array operator!=(const Array& a, const Array& b);
Array maximum(const Array& a, const Array& b);
Array minimum(const Array& a, const Array& b);
Array where(const Tensor& condition, const Array& a, const Array& b);

Array abs(const Array& x);
Array sign(const Array& x);
Array sin(const Array& x);
Array cos(const Array& x);
Array softplus(const Array& x);
Array clamp(const Array& x, double low, double high);
Array exp(const Array& x);
Array log(const Array& x);
Array sqrt(const Array& x);
Array pow(const Array& x, double exponent);
Array tanh(const Array& x);
Array sigmoid(const Array& x);
Array relu(const Array& x);
Array gelu(const Array& x);
Array silu(const Array& x);
/// Which elements go is arbitrary, so this asks Heed for the current tape's next mask.
Array dropout(const Array& x, float rate);

Array matmul(const Array& a, const Array& b);
struct Epilogue {
  Activation activation = Activation::none;
  float dropout = 0;
  Array residual{};
};
Array linear(const Array& x, const Array& weight, const Array& bias = {}, const Epilogue& options = {});

Array reshape(const Array& x, const Shape& shape);
Array reshape(const Array& x, std::initializer_list<Index> sizes);
Array transpose(const Array& x, int first = -2, int second = -1);
Array permute(const Array& x, const std::vector<int>& axes);
Array slice(const Array& x, int axis, Index begin, Index end);
Array concatenate(const std::vector<Array>& parts, int axis);
Array stack(const std::vector<Array>& parts, int axis = 0);
Array gather(const Array& x, int axis, const Ids& positions);
Array index_add(const Array& x, int axis, const Ids& positions, const Array& source);
Array take_along(const Array& x, int axis, const Ids& positions);

Array sum(const Array& x);
Array mean(const Array& x);
Array max(const Array& x);
Array sum(const Array& x, int axis, KeepAxis keep = KeepAxis::no);
Array mean(const Array& x, int axis, KeepAxis keep = KeepAxis::no);
Array max(const Array& x, int axis, KeepAxis keep = KeepAxis::no);
Array min(const Array& x);
Array min(const Array& x, int axis, KeepAxis keep = KeepAxis::no);
Array cumsum(const Array& x, int axis);
Array logsumexp(const Array& x, int axis = -1, KeepAxis keep = KeepAxis::no);
struct Largest {
  Array values;
};
Largest topk(const Array& x, Index k);

Array softmax(const Array& x);
Array softmax(const Array& x, const Lengths& lengths);
Array log_softmax(const Array& x);
Array layer_norm(const Array& x, const Array& weight, const Array& bias, double epsilon = 1e-5);
Array rms_norm(const Array& x, const Array& weight, double epsilon = 1e-6);
Array normalize(const Array& x);

Array embedding(const Array& table, const Ids& ids);
Array embedding_bag(const Array& table, const Ids& ids, const Lengths& bags);
Array pool(const Array& x, const Lengths& lengths, Pooling pooling = Pooling::mean);
Array spread(const Array& x, const Lengths& lengths);

struct Heads {
  int heads = 1;
  Array relative_bias{};
  bool causal = false;
  Index window = 0;
  Weighting weighting = Weighting::softmax;
  Array bias{};
  int key_heads = 0;
};
Array attention(const Array& q, const Array& k, const Array& v, const Lengths& lengths,
                const Heads& options = {});
Array attention(const Array& qkv, const Lengths& lengths, const Heads& options = {});
Array cross_attention(const Array& q, const Array& k, const Array& v, const Lengths& query_lengths,
                      const Lengths& key_lengths, const Heads& options = {});
std::vector<Array> cross_attention_weights(const Array& q, const Array& k, const Lengths& query_lengths,
                                           const Lengths& key_lengths, const Heads& options = {});
Array rotate_positions(const Array& x, const Lengths& lengths, const RotaryOptions& options = {});

Array cross_entropy(const Array& logits, const Ids& labels, const CrossEntropyOptions& options = {});
Array soft_cross_entropy(const Array& logits, const Array& targets, Reduction reduction = Reduction::mean);
Array binary_cross_entropy(const Array& logits, const Array& targets, Reduction reduction = Reduction::mean);
Array squared_error(const Array& predictions, const Array& targets, Reduction reduction = Reduction::mean);

}  // namespace heed::reference
