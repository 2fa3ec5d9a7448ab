#include <heed/datasets/detail/tokenizers/characters.hpp>
#include <heed/tasks/detail/tagger/model.hpp>
#include <numeric>

namespace heed::tasks::detail {
namespace {

/// Where a word stands in its text.
struct WordPlace {
  std::size_t first_byte = 0;
  std::size_t end_byte = 0;
  Index begin = 0;  // in code points
  Index end = 0;
};

/// Words that are spelled otherwise there, like "à le" for "au", share the text up to the next word that is
/// not.
std::vector<WordPlace> places_of(std::span<const std::string> words, std::string_view text) {
  std::vector<WordPlace> places;
  WordPlace last;
  const auto take = [&](std::size_t bytes) {
    const std::string_view part = text.substr(last.end_byte, bytes);
    return last = {
               last.end_byte, last.end_byte + part.size(), last.end,
               last.end + std::ranges::count_if(part, std::not_fn(datasets::detail::continues_character))};
  };
  for (std::size_t reach = 64; !words.empty();) {  // it grows only while words go missing
    for (auto next = datasets::detail::character_at(text, last.end_byte);
         next.size > 0 && next.kind == datasets::detail::CharacterKind::space &&
         !words[0].starts_with(text.substr(last.end_byte, next.size));
         next = datasets::detail::character_at(text, last.end_byte))
      take(next.size);
    const std::string_view ahead = text.substr(last.end_byte, reach + words[0].size());
    std::size_t at = ahead.find(words[0]);
    std::size_t respelled = 0;
    for (std::size_t i = 1; at > 0 && i <= std::min<std::size_t>(words.size(), 5); ++i) {
      const std::size_t next = i < words.size() ? ahead.find(words[i], 1) : ahead.size();
      if (next < at) std::tie(at, respelled) = std::tie(next, i);
    }
    reach = at == std::string_view::npos ? std::min<std::size_t>(2 * reach, 4096) : 64;
    if (at == std::string_view::npos) {
      places.push_back(take(0));
    } else if (respelled > 0) {
      places.insert(places.end(), respelled, take(ahead.substr(0, at).find_last_not_of(' ') + 1));
    } else {
      take(at);
      places.push_back(take(words[0].size()));
    }
    words = words.subspan(std::max<std::size_t>(respelled, 1));
  }
  return places;
}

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
  const auto [sharpness, doubt] = span_calibration;
  return 1 / (1 + std::exp(doubt - (sharpness * log_odds(head.weakest_link(decoded, span)))));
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
    const std::vector<WordPlace> places = places_of(tagging.tokens, texts[i]);
    std::vector<Entity>& entities = tagging.entities.emplace();
    for (const datasets::TagSpan& span : datasets::bio_spans(tagging.tags)) {
      const WordPlace& first = places[span.begin];
      const WordPlace& last = places[span.end - 1];
      entities.push_back({texts[i].substr(first.first_byte, last.end_byte - first.first_byte), first.begin,
                          last.end, span.type, probability_of(decoded, span)});
    }
  });
  return all;
}

}  // namespace heed::tasks::detail
