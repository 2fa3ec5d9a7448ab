#include <heed/tasks/detail/tagger/model.hpp>
#include <heed/tasks/detail/tagger/word_offsets.hpp>
#include <numeric>

namespace heed::tasks::detail {
namespace {

std::vector<Prediction> likeliest_tags(std::span<const float> shares, const datasets::Vocabulary& labels,
                                       Index top) {
  std::vector<Id> order(shares.size());
  std::iota(order.begin(), order.end(), 0);
  const auto last = order.begin() + std::min(top, std::ssize(order));
  std::ranges::partial_sort(order, last, {}, [&](Id label) { return std::pair(-shares[label], label); });
  std::vector<Prediction> best;
  for (auto label = order.begin(); label != last; ++label)
    best.push_back({labels[*label], std::min(shares[*label], 1.0F)});
  return best;
}

}  // namespace

double TaggerModel::probability_of(const DecodedTags& decoded, const datasets::TagSpan& span) const {
  return 1 / (1 + std::exp(config.span_doubt -
                           (config.span_sharpness * log_odds(head.weakest_link(decoded, span)))));
}

std::vector<Tagging> TaggerModel::tag(std::vector<Encoding> sentences, std::span<const std::string> texts,
                                      Index top) const {
  std::vector<Tagging> all(sentences.size());
  answer(sentences, [&](std::size_t i, const DecodedTags& decoded) {
    Tagging& tagging = all[i] = {std::move(sentences[i].words), head.names(decoded)};
    for (std::size_t word = 0; word < decoded.tags.size(); ++word) {
      tagging.probabilities.push_back(decoded.probability(word));
      if (top > 0) tagging.top.push_back(likeliest_tags(decoded.shares_of(word), head.labels, top));
    }
    if (!has_spans) return;
    const std::vector<WordOffsets> offsets = offsets_of(tagging.tokens, texts[i]);
    std::vector<Entity>& entities = tagging.entities.emplace();
    for (const datasets::TagSpan& span :
         cut_at(sentences[i].paragraph_starts, datasets::bio_spans(tagging.tags))) {
      const WordOffsets& first = offsets[span.begin];
      const WordOffsets& last = offsets[span.end - 1];
      entities.push_back({texts[i].substr(first.first_byte, last.end_byte - first.first_byte), first.begin,
                          last.end, span.type, probability_of(decoded, span)});
    }
  });
  return all;
}

}  // namespace heed::tasks::detail
