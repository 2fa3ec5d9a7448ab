#include <heed/core/error.hpp>
#include <heed/nn/encoder.hpp>

namespace heed::nn {

Encoder::Encoder(const Scope& scope, const EncoderOptions& options, bool reads_memory) {
  if (options.layers < 0) throw Error("encoder: it cannot have {} layers", options.layers);
  for (int i = 0; i < options.layers; ++i) {
    EncoderOptions own = options;
    if (options.per_layer) options.per_layer(i, own);
    layers.emplace_back(scope / "layers" / i, own, reads_memory);
  }
  if (options.norm == Norm::before) final_norm = detail::make_norm(scope / "final_norm", options);
}

Tensor Encoder::operator()(const Tensor& x, const Lengths& lengths, const detail::BlockPass& pass) const {
  for (Index i = 0; pass.first_rows && i < lengths.size(); ++i) {
    if (lengths[i] == 0) throw Error("encoder: sequence {} is empty, so it has no first row", i);
  }
  // Every row of a lower layer is a key and a value for the next, so only the last can do with fewer.
  detail::BlockPass lower = pass;
  lower.first_rows = false;
  Tensor y = layers.empty() && pass.first_rows ? pool(x, lengths, Pooling::first) : x;
  for (const Block& layer : layers) y = layer(y, lengths, &layer == &layers.back() ? pass : lower);
  return final_norm(y);
}

Tensor Encoder::step(const Tensor& x, const Lengths& lengths, EncoderCache& cache) const {
  if (cache.layers_.empty()) cache.layers_.resize(layers.size());
  if (cache.layers_.size() != layers.size())
    throw Error("cache: its {} layers do not fit a model of {}", cache.layers_.size(), layers.size());
  Tensor y = x;
  for (auto cached = cache.layers_.begin(); const Block& layer : layers) {
    y = layer(y, lengths,
              {.cache = &cached->own,
               .memory = cached->memory.keys.defined() ? &cached->memory : nullptr,
               .queries = &cache.queries_});
    ++cached;
  }
  return final_norm(y);
}

std::vector<AttentionWeights> Encoder::weights(const Tensor& x, const Lengths& lengths,
                                               detail::BlockPass pass) const {
  std::vector<AttentionWeights> all;
  Tensor y = x;
  for (const Block& layer : layers) {
    pass.weights = &all.emplace_back();
    y = layer(y, lengths, pass);
  }
  return all;
}

}  // namespace heed::nn
