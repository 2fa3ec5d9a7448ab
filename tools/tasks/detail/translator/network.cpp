#include <cmath>
#include <heed/datasets/subwords.hpp>
#include <heed/nn/positions.hpp>
#include <heed/tasks/detail/translator/network.hpp>
#include <limits>

namespace heed::tasks::detail {
namespace {

using datasets::Subwords;

Tensor position_table(const Scope& scope, const EncoderShape& shape) {
  if (shape.positions == Positions::none) return {};
  Tensor waves = nn::SinusoidalPositions().table(shape.max_length, shape.width);
  if (shape.positions == Positions::sinusoidal) return waves;
  return scope.parameter("weight", waves.shape(), init::from(waves));
}

void forbid(Tensor& logits, Id token) {
  float* values = logits.mutable_data();
  for (Index i = token; i < logits.size(); i += logits.shape()[1]) {
    values[i] = -std::numeric_limits<float>::infinity();
  }
}

}  // namespace

void PairBatch::add_source(std::span<const Id> source) {
  sources.insert(sources.end(), source.begin(), source.end());
  sources.push_back(Subwords::end);
  source_lengths.push_back(std::ssize(source) + 1);
}

void PairBatch::add(std::span<const Id> source, std::span<const Id> target) {
  add_source(source);
  inputs.push_back(Subwords::start);
  inputs.insert(inputs.end(), target.begin(), target.end());
  outputs.insert(outputs.end(), target.begin(), target.end());
  outputs.push_back(Subwords::end);
  target_lengths.push_back(std::ssize(target) + 1);
}

// Embeddings start with a norm of about 1, for the tied head. `embed` scales them to match the positions.
TranslatorNetwork::TranslatorNetwork(const Scope& scope, const TranslatorConfig& config, Index subwords)
    : subwords_(scope / "subwords", subwords, config.shape.width,
                init::normal(1 / std::sqrt(static_cast<float>(config.shape.width)))),
      positions_(position_table(scope / "positions", config.shape)),
      encoder_(scope / "encoder", config.shape.with_dropout(config.learning.dropout)),
      decoder_(scope / "decoder", config.shape.with_dropout(config.learning.dropout)),
      head_(scope / "head", subwords_.weight),
      dropout_(config.learning.dropout),
      smoothing_(config.learning.smoothing) {}

Tensor TranslatorNetwork::embed(const Ids& ids, const Lengths& lengths, Index first_position) const {
  Tensor x = subwords_(ids) * std::sqrt(static_cast<float>(subwords_.weight.shape()[1]));
  if (positions_.defined()) {
    std::vector<Id> positions;
    for (Index sequence = 0; sequence < lengths.size(); ++sequence) {
      for (Index i = 0; i < lengths[sequence]; ++i) positions.push_back(static_cast<Id>(first_position + i));
    }
    x = x + embedding(positions_, std::move(positions));
  }
  return dropout(x, dropout_);
}

Tensor TranslatorNetwork::encode(const PairBatch& batch) const {
  const Lengths lengths = batch.source_lengths;
  return encoder_(embed(batch.sources, lengths), lengths);
}

Tensor TranslatorNetwork::loss(const PairBatch& batch) const {
  const Lengths lengths = batch.target_lengths;
  const Tensor memory = encode(batch);
  const Tensor states = decoder_(embed(batch.inputs, lengths), lengths, memory, batch.source_lengths);
  return cross_entropy(head_(states), batch.outputs, {.smoothing = smoothing_});
}

std::vector<nn::Hypothesis> TranslatorNetwork::search(const PairBatch& batch, const Lengths& limits,
                                                      const nn::SearchOptions& options) const {
  nn::DecoderCache cache = decoder_.start(encode(batch), batch.source_lengths);
  const auto step = [&](const Ids& parents, const Ids& tokens) {
    cache.select(parents);
    const Index position = cache.length();
    Tensor logits =
        head_(decoder_.step(embed(tokens, std::vector<Index>(tokens.size(), 1), position), cache));
    forbid(logits, Subwords::unknown);
    forbid(logits, Subwords::start);
    if (position == 0) forbid(logits, Subwords::end);  // no target is empty
    return logits;
  };
  return nn::beam_search(step, limits, options);
}

std::vector<nn::AttentionWeights> TranslatorNetwork::alignment(const PairBatch& batch) const {
  const Lengths lengths = batch.target_lengths;
  return decoder_.weights(embed(batch.inputs, lengths), lengths, encode(batch), batch.source_lengths);
}

}  // namespace heed::tasks::detail
