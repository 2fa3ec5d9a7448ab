#include <array>
#include <cstdlib>
#include <heed/autograd/detail/linear_part.hpp>
#include <heed/autograd/detail/op_support.hpp>
#include <heed/core/error.hpp>
#include <heed/nn/detail/attention_parts.hpp>

namespace heed::nn {
namespace {

/// Heads 0, 1, 2, 3, ... start with a peak at distances −1, +1, −2, +2, ... and fall away from it. A small
/// corpus is too small to learn from nothing that neighbours matter.
Tensor looking_at_neighbours(const Shape& shape, Random& /*random*/) {
  const Index reach = shape[1] / 2;
  std::vector<float> bias;
  for (Index head = 0; head < shape[0]; ++head) {
    const Index step = 1 + (head / 2);
    const Index peak = head % 2 == 0 ? -step : step;
    for (Index distance = -reach; distance <= reach; ++distance) {
      bias.push_back(-2 * static_cast<float>(std::abs(distance - peak)) / static_cast<float>(step * step));
    }
  }
  return {shape, bias};
}

void check_heads(const MultiHeadAttentionOptions& options) {
  if (options.heads < 1 || options.width < 1 || options.width % options.heads != 0)
    throw Error("attention: a width of {} cannot be split into {} heads", options.width, options.heads);
}

void note_heads(const Scope& scope, const MultiHeadAttentionOptions& options) {
  scope.setting("heads", options.heads);
  scope.setting("weighting", options.weighting == Weighting::relu ? "relu" : "softmax");
}

/// Of the keys of all heads, and of the values.
Index key_width(const MultiHeadAttentionOptions& options) {
  if (options.key_heads == 0) return options.width;
  if (options.key_heads < 0 || options.heads < 1 || options.heads % options.key_heads != 0) {
    throw Error("attention: {} heads cannot be grouped under {} key heads", options.heads, options.key_heads);
  }
  return options.width / options.heads * options.key_heads;
}

/// The queries, keys and values of `x` side by side. Without `positions`, each sequence starts at 0.
Tensor projected(const MultiHeadAttention& module, const Tensor& x, const Lengths& lengths,
                 const Ids& positions = {}) {
  Tensor packed = module.qkv(x);
  if (module.rotary_base == 0) return packed;
  const Index width = module.output.weight.shape()[1];
  const Index columns = (width + packed.shape()[-1]) / 2;
  return rotate_positions(packed, lengths,
                          {.heads = static_cast<int>(module.attention.heads * columns / width),
                           .base = module.rotary_base,
                           .positions = positions,
                           .columns = columns});
}

std::array<Tensor, 3> queries_keys_values(const MultiHeadAttention& module, const Tensor& packed) {
  const Index width = module.output.weight.shape()[1];
  const Index values = (width + packed.shape()[-1]) / 2;
  return {slice(packed, -1, 0, width), slice(packed, -1, width, values),
          slice(packed, -1, values, packed.shape()[-1])};
}

}  // namespace

Tensor detail::attend_from_first(const MultiHeadAttention& module, const Tensor& x, const Lengths& lengths,
                                 const Tensor& residual) {
  const AttentionOptions& options = module.attention;
  const LinearOptions finish{.dropout = module.dropout, .residual = residual};
  if (module.rotary_base > 0 || options.causal || options.window > 0 || options.relative_bias.defined() ||
      options.bias.defined() || options.key_heads > 0) {
    // Places matter, and a lone query would stand at the last one.
    const Tensor all = attention(projected(module, x, lengths), lengths, options);
    return module.output(pool(all, lengths, Pooling::first), finish);
  }
  const Index width = module.output.weight.shape()[1];
  const auto third = [&](const Tensor& rows, Index i) {
    return heed::detail::linear_part(rows, module.qkv.weight, module.qkv.bias, i * width, (i + 1) * width);
  };
  const Tensor q = third(pool(x, lengths, Pooling::first), 0);
  const Tensor k = third(x, 1);
  const Tensor v = third(x, 2);
  return module.output(cross_attention(q, k, v, std::vector<Index>(lengths.size(), 1), lengths, options),
                       finish);
}

AttentionHead::AttentionHead(const Scope& scope, Index width, Index head_width)
    : query(scope / "query", width, head_width),
      key(scope / "key", width, head_width),
      value(scope / "value", width, head_width) {}

Tensor AttentionHead::operator()(const Tensor& x, const Lengths& lengths) const {
  // Named, because the order of arguments is the compiler's choice and that of the gradient's sum must not
  // be.
  const Tensor q = query(x);
  const Tensor k = key(x);
  const Tensor v = value(x);
  return attention(q, k, v, lengths);
}

AttentionWeights AttentionHead::weights(const Tensor& x, const Lengths& lengths) const {
  return attention_weights(query(x), key(x), lengths);
}

MultiHeadAttention::MultiHeadAttention(const Scope& scope, const MultiHeadAttentionOptions& options)
    : qkv(scope / "qkv", options.width, options.width + (2 * key_width(options)), Linear::Bias{options.bias}),
      output(scope / "output", options.width, options.width, Linear::Bias{options.bias}),
      attention{.heads = options.heads,
                .causal = options.causal,
                .window = options.window,
                .weighting = options.weighting,
                .key_heads = options.key_heads},
      dropout(options.dropout),
      rotary_base(options.rotary ? options.rotary_base : 0) {
  check_heads(options);
  if (options.rotary && !(options.rotary_base > 0))
    throw Error("attention: the rotary base must be positive, not {}", options.rotary_base);
  note_heads(scope, options);
  scope.setting("causal", options.causal);
  scope.setting("window", options.window);
  scope.setting("rotary", options.rotary);
  if (options.rotary) scope.setting("rotary_base", options.rotary_base);
  if (options.relative_reach > 0) {
    attention.relative_bias = scope.parameter(
        "relative_bias", {options.heads, (2 * Index{options.relative_reach}) + 1}, looking_at_neighbours);
  }
}

Tensor MultiHeadAttention::operator()(const Tensor& x, const Lengths& lengths, const Tensor& residual) const {
  const LinearOptions finish{.dropout = dropout, .residual = residual};
  return heed::detail::naming_layer(qkv.weight, [&] {
    return output(heed::attention(projected(*this, x, lengths), lengths, attention), finish);
  });
}

Tensor MultiHeadAttention::step(const Tensor& x, const Lengths& lengths, KeyValueCache& cache,
                                const Tensor& residual) const {
  return heed::detail::naming_layer(qkv.weight, [&] {
    if (!attention.causal)
      throw Error("attention: a cache needs `.causal = true`, or later tokens would change earlier ones");
    const auto [q, k, v] = queries_keys_values(*this, projected(*this, x, lengths, cache.positions(lengths)));
    return output(cache.attend(q, k, v, lengths, attention), {.dropout = dropout, .residual = residual});
  });
}

AttentionWeights MultiHeadAttention::weights(const Tensor& x, const Lengths& lengths) const {
  const auto [q, k, v] = queries_keys_values(*this, projected(*this, x, lengths));
  return attention_weights(q, k, lengths, attention);
}

CrossAttention::CrossAttention(const Scope& scope, const MultiHeadAttentionOptions& options)
    : query(scope / "query", options.width, options.width, Linear::Bias{options.bias}),
      key(scope / "key", options.width, options.width, Linear::Bias{options.bias}),
      value(scope / "value", options.width, options.width, Linear::Bias{options.bias}),
      output(scope / "output", options.width, options.width, Linear::Bias{options.bias}),
      attention{.heads = options.heads, .weighting = options.weighting},
      dropout(options.dropout) {
  check_heads(options);
  note_heads(scope, options);
}

KeysAndValues CrossAttention::read(const Tensor& memory, const Lengths& lengths) const {
  heed::detail::refuse_padded_batch("cross-attention", memory);
  if (memory.rank() != 2 || memory.shape()[0] != lengths.total()) {
    throw Error("cross-attention: memory {} does not fit {} tokens", memory.shape().str(), lengths.total());
  }
  return {.keys = key(memory), .values = value(memory), .lengths = lengths};
}

Tensor CrossAttention::operator()(const Tensor& x, const Lengths& lengths, const KeysAndValues& memory,
                                  const Tensor& residual) const {
  return output(cross_attention(query(x), memory.keys, memory.values, lengths, memory.lengths, attention),
                {.dropout = dropout, .residual = residual});
}

AttentionWeights CrossAttention::weights(const Tensor& x, const Lengths& lengths,
                                         const KeysAndValues& memory) const {
  return cross_attention_weights(query(x), memory.keys, lengths, memory.lengths, attention);
}

}  // namespace heed::nn
