#include <heed/autograd/recompute.hpp>
#include <heed/core/error.hpp>
#include <heed/nn/block.hpp>
#include <heed/nn/detail/attention_parts.hpp>

namespace heed::nn {
namespace {

Tensor self_attention(const MultiHeadAttention& module, const Tensor& x, const Lengths& lengths,
                      const Tensor& residual, const detail::BlockPass& pass) {
  if (pass.weights != nullptr && pass.memory == nullptr) *pass.weights = module.weights(x, lengths);
  if (pass.cache != nullptr) return module.step(x, lengths, *pass.cache, residual);
  return pass.first_rows ? detail::attend_from_first(module, x, lengths, residual)
                         : module(x, lengths, residual);
}

MultiHeadAttentionOptions attention_options(const EncoderOptions& options) {
  return {.width = options.width,
          .heads = options.heads,
          .dropout = options.dropout,
          .relative_reach = options.relative_reach,
          .causal = options.causal,
          .window = options.window,
          .weighting = options.weighting,
          .rotary = options.rotary,
          .key_heads = options.key_heads,
          .rotary_base = options.rotary_base,
          .bias = options.bias};
}

/// The tape keeps copies, since what the caller holds may be gone by the backward pass.
Tensor recomputed(Block block, const Tensor& x, const Lengths& lengths, const detail::BlockPass& pass) {
  block.gradient_checkpointing = false;
  const auto memory = pass.memory != nullptr ? std::optional(*pass.memory) : std::nullopt;
  return recompute([block = std::move(block), x, lengths, memory, bias = pass.relative_bias,
                    first_rows = pass.first_rows] {
    return block(x, lengths,
                 {.memory = memory ? &*memory : nullptr, .relative_bias = bias, .first_rows = first_rows});
  });
}

}  // namespace

Tensor Block::operator()(const Tensor& x, const Lengths& lengths, const detail::BlockPass& pass) const {
  if (gradient_checkpointing && pass.cache == nullptr && pass.weights == nullptr)
    return recomputed(*this, x, lengths, pass);

  // Each module adds the residual to its own result, which saves a pass over memory.
  const auto branch = [&](const LayerNorm& normalize, const Tensor& input, const Tensor& residual,
                          const auto& module) {
    return norm_ == Norm::before ? module(normalize(input), residual) : normalize(module(input, residual));
  };

  Tensor y = pass.first_rows ? pool(x, lengths, Pooling::first) : x;
  if (attention.output.weight.defined()) {
    y = branch(attention_norm, x, y, [&](const Tensor& input, const Tensor& residual) {
      if (!pass.relative_bias.defined()) return self_attention(attention, input, lengths, residual, pass);
      MultiHeadAttention biased = attention;
      biased.attention.relative_bias = pass.relative_bias;
      return self_attention(biased, input, lengths, residual, pass);
    });
  }
  if (cross_attention) {
    if (pass.memory == nullptr) throw Error("block: it has cross-attention, and was given no memory");
    y = branch(cross_attention_norm, y, y, [&](const Tensor& input, const Tensor& residual) {
      const Lengths& queries = pass.queries != nullptr ? *pass.queries : lengths;
      if (pass.weights != nullptr) *pass.weights = cross_attention->weights(input, queries, *pass.memory);
      return (*cross_attention)(input, queries, *pass.memory, residual);
    });
  }
  return branch(feed_forward_norm, y, y, feed_forward);
}

AttentionWeights Block::weights(const Tensor& x, const Lengths& lengths) const {
  AttentionWeights result;
  (*this)(x, lengths, {.weights = &result});
  return result;
}

Block::Block(const Scope& scope, const EncoderOptions& options, bool reads_memory)
    : attention_norm(options.attention && options.attention_norm
                         ? detail::make_norm(scope / "attention_norm", options)
                         : LayerNorm()),
      attention(options.attention ? MultiHeadAttention(scope / "attention", attention_options(options))
                                  : MultiHeadAttention()),
      cross_attention_norm(reads_memory ? detail::make_norm(scope / "cross_attention_norm", options)
                                        : LayerNorm()),
      cross_attention(
          reads_memory ? std::optional(CrossAttention(scope / "cross_attention", attention_options(options)))
                       : std::nullopt),
      feed_forward_norm(detail::make_norm(scope / "feed_forward_norm", options)),
      feed_forward(scope / "feed_forward", {.width = options.width,
                                            .hidden = options.feed_forward,
                                            .activation = options.activation,
                                            .dropout = options.dropout,
                                            .gated = options.gated,
                                            .bias = options.bias}),
      gradient_checkpointing(options.gradient_checkpointing),
      norm_(options.norm) {
  scope.setting("norm", norm_ == Norm::before ? "before" : "after");
}

LayerNorm detail::make_norm(const Scope& scope, const EncoderOptions& options) {
  if (options.rms_norm) return RmsNorm(scope, options.width, options.norm_epsilon);
  return {scope, options.width, options.norm_epsilon, Linear::Bias{options.bias}};
}

}  // namespace heed::nn
