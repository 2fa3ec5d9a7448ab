#include <heed/core/error.hpp>
#include <heed/nn/decoder.hpp>

namespace heed::nn {
namespace {

/// One residual branch. `module(input, residual)` adds the residual itself.
template <class Module>
Tensor on_branch(Norm where, const LayerNorm& norm, const Tensor& x, const Module& module) {
  return where == Norm::before ? module(norm(x), x) : norm(module(x, x));
}

Tensor attend_to_itself(const DecoderLayer& layer, const Tensor& x, const Lengths& lengths) {
  return on_branch(layer.norm, layer.attention_norm, x, [&](const Tensor& input, const Tensor& residual) {
    return layer.attention(input, lengths, residual);
  });
}

/// The rest of a layer, after its causal attention.
Tensor attend_to_memory(const DecoderLayer& layer, const Tensor& x, const Lengths& lengths,
                        const KeysAndValues& memory) {
  const Tensor attended =
      on_branch(layer.norm, layer.cross_attention_norm, x, [&](const Tensor& input, const Tensor& residual) {
        return layer.cross_attention(input, lengths, memory, residual);
      });
  return on_branch(layer.norm, layer.feed_forward_norm, attended, layer.feed_forward);
}

}  // namespace

CrossAttention::CrossAttention(const Scope& scope, const CrossAttentionOptions& options)
    : query(scope / "query", options.width, options.width),
      key(scope / "key", options.width, options.width),
      value(scope / "value", options.width, options.width),
      output(scope / "output", options.width, options.width),
      attention{.heads = options.heads, .weighting = options.weighting},
      dropout(options.dropout) {
  if (options.heads < 1 || options.width < 1 || options.width % options.heads != 0) {
    throw Error("cross-attention: a width of {} cannot be split into {} heads", options.width, options.heads);
  }
}

KeysAndValues CrossAttention::read(const Tensor& memory, const Lengths& lengths) const {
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

DecoderLayer::DecoderLayer(const Scope& scope, const DecoderOptions& options)
    : attention_norm(scope / "attention_norm", options.width, options.norm_epsilon),
      attention(scope / "attention", {.width = options.width,
                                      .heads = options.heads,
                                      .dropout = options.dropout,
                                      .relative_reach = options.relative_reach,
                                      .causal = true,
                                      .window = options.window,
                                      .weighting = options.weighting,
                                      .rotary = options.rotary}),
      cross_attention_norm(scope / "cross_attention_norm", options.width, options.norm_epsilon),
      cross_attention(scope / "cross_attention", {.width = options.width,
                                                  .heads = options.heads,
                                                  .dropout = options.dropout,
                                                  .weighting = options.weighting}),
      feed_forward_norm(scope / "feed_forward_norm", options.width, options.norm_epsilon),
      feed_forward(scope / "feed_forward", {.width = options.width,
                                            .hidden = options.feed_forward,
                                            .activation = options.activation,
                                            .dropout = options.dropout}),
      norm(options.norm) {}

Tensor DecoderLayer::operator()(const Tensor& x, const Lengths& lengths, const KeysAndValues& memory) const {
  return attend_to_memory(*this, attend_to_itself(*this, x, lengths), lengths, memory);
}

Decoder::Decoder(const Scope& scope, const DecoderOptions& options) {
  if (options.layers < 0) throw Error("decoder: it cannot have {} layers", options.layers);
  for (int i = 0; i < options.layers; ++i) layers.emplace_back(scope / "layers" / i, options);
  if (options.norm == Norm::before)
    final_norm.emplace(scope / "final_norm", options.width, options.norm_epsilon);
}

Tensor Decoder::operator()(const Tensor& x, const Lengths& lengths, const Tensor& memory,
                           const Lengths& memory_lengths) const {
  Tensor y = x;
  for (const DecoderLayer& layer : layers) {
    y = layer(y, lengths, layer.cross_attention.read(memory, memory_lengths));
  }
  return final_norm ? (*final_norm)(y) : y;
}

std::vector<AttentionWeights> Decoder::weights(const Tensor& x, const Lengths& lengths, const Tensor& memory,
                                               const Lengths& memory_lengths) const {
  std::vector<AttentionWeights> all;
  Tensor y = x;
  for (const DecoderLayer& layer : layers) {
    const KeysAndValues read = layer.cross_attention.read(memory, memory_lengths);
    y = attend_to_itself(layer, y, lengths);
    const Tensor input = layer.norm == Norm::before ? layer.cross_attention_norm(y) : y;
    all.push_back(layer.cross_attention.weights(input, lengths, read));
    y = attend_to_memory(layer, y, lengths, read);
  }
  return all;
}

DecoderCache Decoder::start(const Tensor& memory, const Lengths& memory_lengths) const {
  DecoderCache cache;
  cache.memory_lengths_ = memory_lengths;
  cache.queries_ = std::vector<Index>(memory_lengths.size(), 1);
  for (const DecoderLayer& layer : layers)
    cache.layers_.push_back({.memory = layer.cross_attention.read(memory, memory_lengths)});
  return cache;
}

Tensor Decoder::step(const Tensor& x, DecoderCache& cache) const {
  if (x.rank() != 2 || x.shape()[0] != cache.sequences() || cache.layers_.size() != layers.size()) {
    throw Error("decoder: input {} and {} layers do not fit a cache of {} sequences and {} layers",
                x.shape().str(), layers.size(), cache.sequences(), cache.layers_.size());
  }
  Tensor y = x;
  for (std::size_t i = 0; i < layers.size(); ++i) {
    const DecoderLayer& layer = layers[i];
    y = on_branch(layer.norm, layer.attention_norm, y, [&](const Tensor& input, const Tensor& residual) {
      return layer.attention.step(input, std::vector<Index>(input.shape()[0], 1), cache.layers_[i].own,
                                  residual);
    });
    y = attend_to_memory(layer, y, cache.queries_, cache.layers_[i].memory);
  }
  ++cache.length_;
  return final_norm ? (*final_norm)(y) : y;
}

}  // namespace heed::nn
