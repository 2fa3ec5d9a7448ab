#include <heed/tasks/detail/text_encoder.hpp>

namespace heed::tasks::detail {

TextEncoder::TextEncoder(const Scope& scope, const Blueprint& blueprint)
    : recipe_(blueprint.recipe),
      words_(scope / "words", blueprint.learned_words, recipe_.width,
             init::normal(recipe_.embedding_deviation)),
      features_(scope / "features", recipe_.features.buckets, recipe_.width,
                init::normal(recipe_.embedding_deviation)) {
  if (blueprint.vector_width > 0) {
    vectors_ = WordVectors{
        {scope / "vectors", blueprint.lexicon.words.size(), blueprint.vector_width, init::constant(0)},
        {scope / "vector_projection", blueprint.vector_width, recipe_.width, nn::Linear::Bias::no}};
  }
  if (recipe_.neighbours) neighbours_.emplace(scope / "neighbours", recipe_.width);
  if (recipe_.positions == Positions::learned) {
    positions_.emplace(scope / "positions", recipe_.max_length, recipe_.width,
                       init::normal(recipe_.embedding_deviation));
  }
  if (recipe_.attention) {
    encoder_.emplace(scope / "encoder", nn::EncoderOptions{.width = recipe_.width,
                                                           .heads = recipe_.heads,
                                                           .layers = recipe_.layers,
                                                           .feed_forward = recipe_.feed_forward,
                                                           .dropout = recipe_.dropout,
                                                           .relative_reach = recipe_.relative_reach});
    return;
  }
  for (int i = 0; i < recipe_.layers; ++i) {
    const Scope layer = scope / "encoder" / "layers" / i;
    plain_layers_.push_back(
        {{layer / "feed_forward_norm", recipe_.width},
         {layer / "feed_forward",
          {.width = recipe_.width, .hidden = recipe_.feed_forward, .dropout = recipe_.dropout}}});
  }
  plain_norm_.emplace(scope / "encoder" / "final_norm", recipe_.width);
}

Tensor TextEncoder::embed(const datasets::Batch& batch) const {
  const Tensor features = features_(batch.features, batch.bags);
  if (!vectors_) return features + words_(batch.ids);

  std::vector<Id> learned(batch.ids.begin(), batch.ids.end());
  for (Id& id : learned) {
    if (id >= words_.weight.shape()[0]) id = 0;  // the unknown word
  }
  return vectors_->projection(vectors_->table(batch.ids), {.residual = features + words_(learned)});
}

Tensor TextEncoder::encode(const Tensor& embedded, const Lengths& lengths) const {
  Tensor x = add_context(dropout(embedded, recipe_.input_dropout), lengths);
  if (encoder_) return (*encoder_)(x, lengths);
  for (const auto& layer : plain_layers_) x = layer.feed_forward(layer.norm(x), x);
  return plain_norm_ ? (*plain_norm_)(x) : x;
}

Tensor TextEncoder::add_context(const Tensor& tokens, const Lengths& lengths) const {
  Tensor x = neighbours_ ? (*neighbours_)(tokens, lengths) : tokens;
  if (positions_) return (*positions_)(x, lengths);
  if (recipe_.positions == Positions::none) return x;
  return nn::SinusoidalPositions{.scale = recipe_.sinusoid_scale}(x, lengths);
}

Explanation TextEncoder::look_inside(const datasets::Batch& batch) const {
  Explanation result;
  if (positions_) result.positions = positions_->weight.clone();
  if (!encoder_) return result;
  for (const auto& layer : encoder_->weights(add_context(embed(batch), batch.lengths), batch.lengths)) {
    result.attention.push_back(layer.front());
  }
  return result;
}

}  // namespace heed::tasks::detail
