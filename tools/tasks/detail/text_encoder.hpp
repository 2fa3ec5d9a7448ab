#pragma once

#include <heed/datasets/batches.hpp>
#include <heed/nn/encoder.hpp>
#include <heed/nn/neighbours.hpp>
#include <heed/nn/positions.hpp>
#include <heed/tasks/detail/blueprint.hpp>
#include <optional>
#include <vector>

namespace heed::tasks::detail {

/// What both tasks share, unless they start from a BERT: a vector for each row of a batch, `[rows, width]`.
class TextEncoder {
 public:
  TextEncoder(const Scope& scope, const Blueprint& blueprint);

  Tensor operator()(const datasets::Batch& batch) const { return encode(embed(batch), batch.lengths); }
  /// Each token alone: the sum of its word's row, its features' rows and its projected word vector.
  Tensor embed(const datasets::Batch& batch) const;
  /// Dropout, neighbours, positions and the layers.
  Tensor encode(const Tensor& embedded, const Lengths& lengths) const;

  /// The attention weights and the positions, for a batch of one sequence.
  Explanation look_inside(const datasets::Batch& batch) const;

 private:
  struct WordVectors {
    nn::Embedding table;  // frozen, so that words which training never saw stay comparable
    nn::Linear projection;
  };
  struct LayerWithoutAttention {
    nn::LayerNorm norm;
    nn::FeedForward feed_forward;
  };

  Tensor add_context(const Tensor& tokens, const Lengths& lengths) const;

  Recipe recipe_;
  nn::Embedding words_;
  nn::Embedding features_;
  std::optional<WordVectors> vectors_;
  std::optional<nn::Neighbours> neighbours_;
  std::optional<nn::LearnedPositions> positions_;
  std::optional<nn::Encoder> encoder_;
  std::vector<LayerWithoutAttention> plain_layers_;  // these two stand in for an absent encoder
  std::optional<nn::LayerNorm> plain_norm_;
};

}  // namespace heed::tasks::detail
