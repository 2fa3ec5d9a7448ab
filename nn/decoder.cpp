#include <heed/core/error.hpp>
#include <heed/nn/decoder.hpp>

namespace heed::nn {
namespace {

EncoderOptions made_causal(EncoderOptions options) {
  options.causal = true;
  return options;
}

Tensor decode(const Encoder& blocks, Tensor x, const Lengths& lengths, const Tensor& memory,
              const Lengths& memory_lengths, std::vector<AttentionWeights>* weights) {
  for (const Block& layer : blocks.layers) {
    const KeysAndValues read = layer.cross_attention.value().read(memory, memory_lengths);
    x = layer(x, lengths, {.memory = &read, .weights = weights ? &weights->emplace_back() : nullptr});
  }
  return blocks.final_norm(x);
}

}  // namespace

Decoder::Decoder(const Scope& scope, const EncoderOptions& options)
    : blocks(scope, made_causal(options), /*reads_memory=*/true) {}

Tensor Decoder::operator()(const Tensor& x, const Lengths& lengths, const Tensor& memory,
                           const Lengths& memory_lengths) const {
  return decode(blocks, x, lengths, memory, memory_lengths, nullptr);
}

std::vector<AttentionWeights> Decoder::weights(const Tensor& x, const Lengths& lengths, const Tensor& memory,
                                               const Lengths& memory_lengths) const {
  std::vector<AttentionWeights> all;
  decode(blocks, x, lengths, memory, memory_lengths, &all);
  return all;
}

DecoderCache Decoder::start(const Tensor& memory, const Lengths& memory_lengths) const {
  DecoderCache cache;
  cache.memory_lengths_ = memory_lengths;
  cache.queries_ = std::vector<Index>(memory_lengths.size(), 1);
  for (const Block& layer : blocks.layers)
    cache.layers_.push_back({.memory = layer.cross_attention.value().read(memory, memory_lengths)});
  return cache;
}

Tensor Decoder::step(const Tensor& x, DecoderCache& cache) const {
  const Index sequences = cache.queries_.total();
  if (x.rank() != 2 || x.shape()[0] != sequences || cache.layers_.size() != blocks.layers.size()) {
    throw Error("decoder: input {} and {} layers do not fit a cache of {} sequences and {} layers",
                x.shape().str(), blocks.layers.size(), sequences, cache.layers_.size());
  }
  return blocks.step(x, std::vector<Index>(sequences, 1), cache);
}

}  // namespace heed::nn
