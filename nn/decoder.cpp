#include <algorithm>
#include <heed/core/error.hpp>
#include <heed/nn/decoder.hpp>
#include <numeric>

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

/// Self-attention for one new token of each sequence. Its key and value join `keys` and `values`, which are
/// `[sequences, length, width]`.
Tensor attend_to_past(const MultiHeadAttention& module, const Tensor& x, const Tensor& residual, Tensor& keys,
                      Tensor& values) {
  const Index sequences = keys.shape()[0];
  const Index place = keys.shape()[1];
  const Index width = keys.shape()[2];
  const Lengths ones(std::vector<Index>(sequences, 1));
  const Tensor packed = module.qkv(x);
  const auto part = [&](Index i) { return slice(packed, -1, i * width, (i + 1) * width); };
  const auto placed = [&](const Tensor& rows) {
    if (!module.rotary) return rows;
    return rotate_positions(rows, ones, {.heads = module.attention.heads, .first_place = place});
  };
  keys = concatenate({keys, reshape(placed(part(1)), {sequences, 1, width})}, 1);
  values = concatenate({values, reshape(part(2), {sequences, 1, width})}, 1);

  const Shape rows{sequences * (place + 1), width};
  const Tensor attended = cross_attention(placed(part(0)), reshape(keys, rows), reshape(values, rows), ones,
                                          std::vector<Index>(sequences, place + 1), module.attention);
  return module.output(attended, {.dropout = module.dropout, .residual = residual});
}

bool keeps_all_in_order(std::span<const Id> chosen, Index count) {
  Id next = 0;
  return std::ssize(chosen) == count && std::ranges::all_of(chosen, [&](Id id) { return id == next++; });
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

void DecoderCache::select(const Ids& sequences) {
  if (keeps_all_in_order(sequences, this->sequences())) return;
  std::vector<Id> memory_of;
  for (Id i = 0; i < queries_.size(); ++i) memory_of.insert(memory_of.end(), queries_[i], i);

  // Neighbours that share a memory, as the beams of a sentence do, attend to one copy of it.
  std::vector<Id> memories;
  std::vector<Index> queries;
  for (const Id sequence : sequences) {
    if (sequence < 0 || sequence >= std::ssize(memory_of)) {
      throw Error("decoder: there is no sequence {} among the {} of the cache", sequence, memory_of.size());
    }
    if (memories.empty() || memories.back() != memory_of[sequence]) {
      memories.push_back(memory_of[sequence]);
      queries.push_back(0);
    }
    ++queries.back();
  }
  queries_ = queries;
  for (Layer& layer : layers_) {
    layer.keys = gather(layer.keys, 0, sequences);
    layer.values = gather(layer.values, 0, sequences);
  }
  if (keeps_all_in_order(memories, memory_lengths_.size())) return;

  std::vector<Id> kept_rows;
  std::vector<Index> lengths;
  for (const Id memory : memories) {
    lengths.push_back(memory_lengths_[memory]);
    kept_rows.resize(kept_rows.size() + lengths.back());
    std::iota(kept_rows.end() - lengths.back(), kept_rows.end(), memory_lengths_.start(memory));
  }
  memory_lengths_ = lengths;
  const Ids rows(std::move(kept_rows));
  for (Layer& layer : layers_) {
    layer.memory = {gather(layer.memory.keys, 0, rows), gather(layer.memory.values, 0, rows),
                    memory_lengths_};
  }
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
  for (const DecoderLayer& layer : layers) {
    const KeysAndValues read = layer.cross_attention.read(memory, memory_lengths);
    const Tensor nothing = Tensor::empty({memory_lengths.size(), 0, memory.shape()[1]});
    cache.layers_.push_back({.keys = nothing, .values = nothing, .memory = read});
  }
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
    DecoderCache::Layer& past = cache.layers_[i];
    y = on_branch(layer.norm, layer.attention_norm, y, [&](const Tensor& input, const Tensor& residual) {
      return attend_to_past(layer.attention, input, residual, past.keys, past.values);
    });
    y = attend_to_memory(layer, y, cache.queries_, past.memory);
  }
  ++cache.length_;
  return final_norm ? (*final_norm)(y) : y;
}

}  // namespace heed::nn
