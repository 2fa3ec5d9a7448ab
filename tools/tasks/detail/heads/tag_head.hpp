#pragma once

#include <heed/datasets/spans.hpp>
#include <heed/datasets/vocabulary.hpp>
#include <heed/optim/across_ranks.hpp>
#include <heed/tasks/detail/heads/output_head.hpp>
#include <heed/tasks/detail/heads/probabilities.hpp>

namespace heed::tasks::detail {

/// The tags of one sentence.
struct DecodedTags {
  std::vector<Id> tags;
  std::vector<float> probabilities;  // `[words, labels]`: the probability of every label

  std::span<const float> probabilities_of(std::size_t word) const {
    const std::size_t labels = probabilities.size() / tags.size();
    return std::span(probabilities).subspan(word * labels, labels);
  }
  double probability(std::size_t word) const { return std::min(probabilities_of(word)[tags[word]], 1.0F); }
};

/// A head that gives each word one tag.
struct TagHead : OutputHead {
  datasets::Vocabulary labels;
  double temperature = 1;
  /// If defined, a sentence's tags are chosen together, as by an nn::Crf.
  Tensor transitions;

  TagHead(Parameters& parameters, std::string_view scope, Index width, std::vector<std::string> names,
          HeadConfig config = {})
      : OutputHead(parameters, scope, width, std::ssize(names), std::move(config)),
        labels(std::move(names)) {}

  Tensor mean_loss(const Tensor& row_vectors, const Ids& targets, const CrossEntropyOptions& scoring) const {
    return optim::across_ranks(cross_entropy(logits(row_vectors), targets, scoring));
  }

  /// Decodes one text's logits, `[words, labels]`. A new sequence begins at each of the words `starts`.
  /// Throws if a logit is not finite.
  DecodedTags best_tags(std::span<const float> of_words, std::span<const Index> starts = {}) const;
  std::vector<std::string> names(const DecodedTags& decoded) const;
  /// The lowest of these probabilities: each tag of a span, and that the next word does not continue it.
  double weakest_link(const DecodedTags& decoded, const datasets::TagSpan& span) const;
};

}  // namespace heed::tasks::detail
