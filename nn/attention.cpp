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

/// Of the keys of all heads, and of the values.
Index key_width(const MultiHeadAttentionOptions& options) {
  if (options.key_heads == 0) return options.width;
  if (options.key_heads < 0 || options.heads < 1 || options.heads % options.key_heads != 0) {
    throw Error("attention: {} heads cannot be grouped under {} key heads", options.heads, options.key_heads);
  }
  return options.width / options.heads * options.key_heads;
}

}  // namespace

std::array<Tensor, 3> detail::queries_keys_values(const MultiHeadAttention& module, const Tensor& x,
                                                  const Lengths& lengths, Index first_place) {
  const Index width = module.output.weight.shape()[1];
  const Tensor packed = module.qkv(x);
  const std::array<Index, 4> ends{0, width, (width + packed.shape()[-1]) / 2, packed.shape()[-1]};
  std::array<Tensor, 3> parts;
  for (Index i = 0; i < 3; ++i) {
    parts[i] = slice(packed, -1, ends[i], ends[i + 1]);
    if (!module.rotary || i == 2) continue;
    const auto heads = static_cast<int>(module.attention.heads * parts[i].shape()[-1] / width);
    parts[i] = rotate_positions(parts[i], lengths, {.heads = heads, .first_place = first_place});
  }
  return parts;
}

Tensor detail::attend_from_first(const MultiHeadAttention& module, const Tensor& x, const Lengths& lengths) {
  const AttentionOptions& options = module.attention;
  if (module.rotary || options.causal || options.window > 0 || options.relative_bias.defined() ||
      options.bias.defined() || options.key_heads > 0) {
    // Places matter, and a lone query would stand at the last one.
    const auto [q, k, v] = queries_keys_values(module, x, lengths);
    return pool(attention(q, k, v, lengths, options), lengths, Pooling::first);
  }
  const Index width = module.output.weight.shape()[1];
  const auto third = [&](const Tensor& rows, Index i) {
    return heed::detail::linear_part(rows, module.qkv.weight, module.qkv.bias, i * width, (i + 1) * width);
  };
  const Tensor q = third(pool(x, lengths, Pooling::first), 0);
  const Tensor k = third(x, 1);
  const Tensor v = third(x, 2);
  return cross_attention(q, k, v, std::vector<Index>(lengths.size(), 1), lengths, options);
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
    : qkv(scope / "qkv", options.width, options.width + (2 * key_width(options))),
      output(scope / "output", options.width, options.width),
      attention{.heads = options.heads,
                .causal = options.causal,
                .window = options.window,
                .weighting = options.weighting,
                .key_heads = options.key_heads},
      dropout(options.dropout),
      rotary(options.rotary) {
  if (options.heads < 1 || options.width < 1 || options.width % options.heads != 0) {
    throw Error("attention: a width of {} cannot be split into {} heads", options.width, options.heads);
  }
  if (options.relative_reach > 0) {
    attention.relative_bias = scope.parameter(
        "relative_bias", {options.heads, (2 * Index{options.relative_reach}) + 1}, looking_at_neighbours);
  }
}

Tensor MultiHeadAttention::operator()(const Tensor& x, const Lengths& lengths, const Tensor& residual) const {
  const LinearOptions finish{.dropout = dropout, .residual = residual};
  return heed::detail::naming_layer(qkv.weight, [&] {
    if (!rotary) return output(heed::attention(qkv(x), lengths, attention), finish);
    const auto [q, k, v] = detail::queries_keys_values(*this, x, lengths);
    return output(heed::attention(q, k, v, lengths, attention), finish);
  });
}

Tensor MultiHeadAttention::step(const Tensor& x, const Lengths& lengths, KeyValueCache& cache,
                                const Tensor& residual) const {
  return heed::detail::naming_layer(qkv.weight, [&] {
    if (!attention.causal)
      throw Error("attention: a cache needs `.causal = true`, or later tokens would change earlier ones");
    const auto [q, k, v] = detail::queries_keys_values(*this, x, lengths, cache.length());
    return output(cache.attend(q, k, v, lengths, attention), {.dropout = dropout, .residual = residual});
  });
}

AttentionWeights MultiHeadAttention::weights(const Tensor& x, const Lengths& lengths) const {
  const auto [q, k, v] = detail::queries_keys_values(*this, x, lengths);
  return attention_weights(q, k, lengths, attention);
}

}  // namespace heed::nn
