#include <heed/core/error.hpp>
#include <heed/nn/encoder.hpp>

namespace heed::nn {

EncoderLayer::EncoderLayer(const Scope& scope, const EncoderOptions& options)
    : attention_norm(scope / "attention_norm", options.width, options.norm_epsilon),
      attention(scope / "attention", {.width = options.width,
                                      .heads = options.heads,
                                      .dropout = options.dropout,
                                      .relative_reach = options.relative_reach,
                                      .causal = options.causal,
                                      .window = options.window,
                                      .weighting = options.weighting,
                                      .rotary = options.rotary}),
      feed_forward_norm(scope / "feed_forward_norm", options.width, options.norm_epsilon),
      feed_forward(scope / "feed_forward", {.width = options.width,
                                            .hidden = options.feed_forward,
                                            .activation = options.activation,
                                            .dropout = options.dropout}),
      norm(options.norm) {}

Tensor EncoderLayer::operator()(const Tensor& x, const Lengths& lengths) const {
  if (norm == Norm::before) {
    const Tensor attended = attention(attention_norm(x), lengths, /*residual=*/x);
    return feed_forward(feed_forward_norm(attended), /*residual=*/attended);
  }
  const Tensor attended = attention_norm(attention(x, lengths, /*residual=*/x));
  return feed_forward_norm(feed_forward(attended, /*residual=*/attended));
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
