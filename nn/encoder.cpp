#include <heed/core/error.hpp>
#include <heed/nn/detail/attention_parts.hpp>
#include <heed/nn/encoder.hpp>

namespace heed::nn {
namespace {

/// A layer around its attention, which is `attend(input, residual)`. The result has the rows of `residual`.
Tensor run_layer(const EncoderLayer& layer, const Tensor& x, const Tensor& residual, const auto& attend) {
  if (layer.norm == Norm::before) {
    const Tensor attended = attend(layer.attention_norm(x), residual);
    return layer.feed_forward(layer.feed_forward_norm(attended), /*residual=*/attended);
  }
  const Tensor attended = layer.attention_norm(attend(x, residual));
  return layer.feed_forward_norm(layer.feed_forward(attended, /*residual=*/attended));
}

}  // namespace

EncoderLayer::EncoderLayer(const Scope& scope, const EncoderOptions& options)
    : attention_norm(scope / "attention_norm", options.width, options.norm_epsilon),
      attention(scope / "attention", {.width = options.width,
                                      .heads = options.heads,
                                      .dropout = options.dropout,
                                      .relative_reach = options.relative_reach,
                                      .causal = options.causal,
                                      .window = options.window,
                                      .weighting = options.weighting,
                                      .rotary = options.rotary,
                                      .key_heads = options.key_heads}),
      feed_forward_norm(scope / "feed_forward_norm", options.width, options.norm_epsilon),
      feed_forward(scope / "feed_forward", {.width = options.width,
                                            .hidden = options.feed_forward,
                                            .activation = options.activation,
                                            .dropout = options.dropout,
                                            .gated = options.gated}),
      norm(options.norm) {}

Tensor EncoderLayer::operator()(const Tensor& x, const Lengths& lengths) const {
  return run_layer(*this, x, x, [&](const Tensor& input, const Tensor& residual) {
    return attention(input, lengths, residual);
  });
}

AttentionWeights EncoderLayer::weights(const Tensor& x, const Lengths& lengths) const {
  return attention.weights(norm == Norm::before ? attention_norm(x) : x, lengths);
}

Encoder::Encoder(const Scope& scope, const EncoderOptions& options) {
  if (options.layers < 0) throw Error("encoder: it cannot have {} layers", options.layers);
  for (int i = 0; i < options.layers; ++i) layers.emplace_back(scope / "layers" / i, options);
  if (options.norm == Norm::before)
    final_norm.emplace(scope / "final_norm", options.width, options.norm_epsilon);
}

Tensor Encoder::operator()(const Tensor& x, const Lengths& lengths) const {
  Tensor y = x;
  for (const EncoderLayer& layer : layers) y = layer(y, lengths);
  return final_norm ? (*final_norm)(y) : y;
}

Tensor Encoder::step(const Tensor& x, const Lengths& lengths, EncoderCache& cache) const {
  std::vector<KeyValueCache>& caches = cache.layers;
  if (caches.empty()) caches.resize(layers.size());
  if (caches.size() != layers.size())
    throw Error("encoder: {} caches do not fit {} layers", caches.size(), layers.size());
  Tensor y = x;
  for (std::size_t i = 0; i < layers.size(); ++i) {
    y = run_layer(layers[i], y, y, [&](const Tensor& input, const Tensor& residual) {
      return layers[i].attention.step(input, lengths, caches[i], residual);
    });
  }
  return final_norm ? (*final_norm)(y) : y;
}

Tensor Encoder::first_rows(const Tensor& x, const Lengths& lengths) const {
  for (Index i = 0; i < lengths.size(); ++i) {
    if (lengths[i] == 0) throw Error("encoder: sequence {} is empty, so it has no first row", i);
  }
  Tensor y = x;
  for (std::size_t i = 0; i + 1 < layers.size(); ++i) y = layers[i](y, lengths);
  Tensor first = pool(y, lengths, Pooling::first);
  if (!layers.empty()) {  // in the last layer, the other rows serve only as keys and values
    const MultiHeadAttention& module = layers.back().attention;
    first = run_layer(layers.back(), y, first, [&](const Tensor& input, const Tensor& residual) {
      return module.output(detail::attend_from_first(module, input, lengths),
                           {.dropout = module.dropout, .residual = residual});
    });
  }
  return final_norm ? (*final_norm)(first) : first;
}

std::vector<AttentionWeights> Encoder::weights(const Tensor& x, const Lengths& lengths) const {
  std::vector<AttentionWeights> all;
  Tensor y = x;
  for (const EncoderLayer& layer : layers) {
    all.push_back(layer.weights(y, lengths));
    y = layer(y, lengths);
  }
  return all;
}

}  // namespace heed::nn
