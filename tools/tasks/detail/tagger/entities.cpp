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

/// A word that is spelled otherwise there, as one of a multiword token may be, takes up nothing.
std::vector<WordPlace> places_of(std::span<const std::string> words, std::string_view text) {
  const auto characters = [](std::string_view part) {
    return std::ranges::count_if(part, std::not_fn(datasets::detail::continues_character));
  };
  std::vector<WordPlace> places;
  WordPlace last;
  std::size_t reach = 0;  // how far a word is looked for: further only while words go missing
  for (const std::string& word : words) {
    for (auto next = datasets::detail::character_at(text, last.end_byte);
         next.size > 0 && next.kind == datasets::detail::CharacterKind::space &&
         !word.starts_with(text.substr(last.end_byte, next.size));
         next = datasets::detail::character_at(text, last.end_byte)) {
      last.end_byte += next.size;
      ++last.end;
    }
    const std::string_view ahead =
        text.substr(last.end_byte, std::min<std::size_t>(reach, 4096) + 16 + word.size());
    const std::size_t at = ahead.find(word);
    const bool is_found = at != std::string_view::npos;
    reach = is_found ? 0 : reach + word.size() + 16;
    const std::size_t skipped = is_found ? at : 0;
    const Index begin = last.end + characters(ahead.substr(0, skipped));
    last = {last.end_byte + skipped, last.end_byte + skipped + (is_found ? word.size() : 0), begin,
            begin + (is_found ? characters(word) : 0)};
    places.push_back(last);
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
