#pragma once

#include <heed/nn/decoder.hpp>
#include <heed/nn/search.hpp>
#include <heed/tasks/detail/translator/config.hpp>
#include <span>
#include <vector>

namespace heed::tasks::detail {

/// A text as subwords, without the start and end tokens.
using Pieces = std::vector<Id>;

/// Pairs laid end to end. A batch to translate has only sources.
struct PairBatch {
  std::vector<Id> sources;  // each followed by the end token
  std::vector<Id> inputs;   // of the decoder: the start token, then the target
  std::vector<Id> outputs;  // what should follow each input: the target, then the end token
  std::vector<Index> source_lengths;
  std::vector<Index> target_lengths;

  void add_source(std::span<const Id> source);
  void add(std::span<const Id> source, std::span<const Id> target);
  Index tokens() const { return std::ssize(sources) + std::ssize(inputs); }
};

/// An encoder and a decoder. One table embeds the subwords of both, and scores the next one.
class TranslatorNetwork {
 public:
  TranslatorNetwork(const Scope& scope, const TranslatorConfig& config, Index subwords);

  /// The cross-entropy of each subword of the targets, given the right ones before it.
  Tensor loss(const PairBatch& batch) const;
  /// The best translation of each source. No limit may exceed the shape's `max_length`.
  std::vector<nn::Hypothesis> search(const PairBatch& batch, const Lengths& limits,
                                     const nn::SearchOptions& options) const;
  /// The cross-attention of each layer.
  std::vector<nn::AttentionWeights> alignment(const PairBatch& batch) const;

 private:
  /// Each sequence begins at `first_position`. → `[ids, width]`
  Tensor embed(const Ids& ids, const Lengths& lengths, Index first_position = 0) const;
  Tensor encode(const PairBatch& batch) const;

  nn::Embedding subwords_;
  Tensor positions_;  // [max_length, width], learned or fixed; or absent
  nn::Encoder encoder_;
  nn::Decoder decoder_;
  nn::Linear head_;
  float dropout_;
  float smoothing_;
};

}  // namespace heed::tasks::detail
