#include <heed/datasets/detail/metrics/span_tag.hpp>
#include <heed/nn/crf.hpp>
#include <heed/tasks/detail/heads/tag_head.hpp>

namespace heed::tasks::detail {

DecodedTags TagHead::best_tags(std::span<const float> of_words, std::span<const Index> starts) const {
  const Index words = std::ssize(of_words) / labels.size();
  std::ranges::for_each(of_words, check_finite);
  Tensor scores = Tensor::empty({words, labels.size()});
  std::ranges::transform(of_words, scores.mutable_data(),
                         [&](float logit) { return static_cast<float>(logit / temperature); });
  std::vector<Index> lengths(starts.begin(), starts.end());
  lengths.push_back(words);
  std::adjacent_difference(lengths.begin(), lengths.end(), lengths.begin());
  const nn::Crf chain(transitions);
  const Ids tags = transitions.defined() ? chain.decode(scores, lengths) : argmax(scores);
  const Tensor probabilities = transitions.defined() ? chain.marginals(scores, lengths) : softmax(scores);
  return {{tags.begin(), tags.end()}, {probabilities.values().begin(), probabilities.values().end()}};
}

std::vector<std::string> TagHead::names(const DecodedTags& decoded) const {
  std::vector<std::string> tags;
  tags.reserve(decoded.tags.size());
  for (const Id tag : decoded.tags) tags.push_back(labels[tag]);
  return tags;
}

double TagHead::weakest_link(const DecodedTags& decoded, const datasets::TagSpan& span) const {
  double least = 1;
  if (span.end < std::ssize(decoded.tags)) {
    const auto last = datasets::SpanTag::or_bare_type(labels[decoded.tags[span.end - 1]]);
    for (Id next = 0; const float probability : decoded.probabilities_of(span.end))
      least -= datasets::SpanTag::or_bare_type(labels[next++]).continues(last) ? probability : 0;
  }
  for (Index word = span.begin; word < span.end; ++word) least = std::min(least, decoded.probability(word));
  return std::max(least, 0.0);
}

}  // namespace heed::tasks::detail
