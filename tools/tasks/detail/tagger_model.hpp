#pragma once

#include <heed/tasks/detail/inference.hpp>
#include <span>
#include <vector>

namespace heed::tasks::detail {

/// A tagger's network with all that lies between it and text.
class TaggerModel {
 public:
  struct Answer {
    Id tag;
    double probability;
  };

  TaggerModel(Blueprint plan, const ParametersOptions& options);

  /// The words of raw texts, found by the segmenter if there is one.
  std::vector<datasets::Tokens> split(std::span<const std::string> texts, Input input) const;
  /// An answer for each token.
  std::vector<std::vector<Answer>> answer(std::span<const datasets::Tokens> sentences) const;
  std::vector<std::string> names(const std::vector<Answer>& answers) const;

  Evaluation evaluate(std::span<const datasets::TaggedSentence> examples) const;
  /// Span F1 for BIO tags, else accuracy.
  double dev_score(std::span<const datasets::TaggedSentence> examples) const;

  Blueprint blueprint;
  Parameters parameters;
  std::unique_ptr<const Network> network;
  std::optional<datasets::Lexicon> segment_lexicon;  // if the network has a segmenter
  bool bio;
  History history;
};

}  // namespace heed::tasks::detail
