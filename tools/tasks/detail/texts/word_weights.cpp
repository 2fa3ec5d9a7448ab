#include <heed/tasks/detail/texts/model.hpp>

namespace heed::tasks::detail {
namespace {

constexpr Index passage_words = 64;

/// The words of a text, with no weight yet, and the bytes that each takes up.
struct LocatedWords {
  std::string_view text;
  std::vector<WordWeight> words{};
  std::vector<std::pair<std::size_t, std::size_t>> bytes{};

  LocatedWords(std::string_view whole, const datasets::Tokenizer& rules, bool in_pair) : text(whole) {
    rules.for_each(text, [&](std::string_view word, std::string_view) {
      const std::size_t done = bytes.empty() ? 0 : bytes.back().second;
      const std::size_t at = text.find(word, done);
      if (at == std::string_view::npos) return;
      const Index begin =
          (words.empty() ? 0 : words.back().end) + code_points_in(text.substr(done, at - done));
      words.push_back({.text = std::string(word),
                       .begin = begin,
                       .end = begin + code_points_in(word),
                       .in_pair = in_pair});
      bytes.emplace_back(at, at + word.size());
    });
  }

  /// The words [begin, end), but for `left_out` if that is among them.
  std::string passage(Index begin, Index end, Index left_out = -1) const {
    const std::size_t first = begin == 0 ? 0 : bytes[begin].first;
    std::string part(text.substr(first, (end >= std::ssize(words) ? text.size() : bytes[end].first) - first));
    if (left_out < 0) return part;
    const auto [from, to] = bytes[left_out];
    const bool has_space_before = from > first && text[from - 1] == ' ';
    const bool has_space_after = to < text.size() && text[to] == ' ';
    // No two spaces may meet, which some tokenisers would take for a word.
    const std::size_t before = has_space_before && (has_space_after || to == text.size()) ? 1 : 0;
    return part.erase(from - first - before, to - from + before + (from == first && has_space_after ? 1 : 0));
  }
};

}  // namespace

std::vector<WordWeight> word_weights(const TextModel& model, TextView text, Input input,
                                     const std::vector<Evidence>& answers) {
  // Not the model's own rules, whose exceptions may spell a word otherwise than the text does.
  static const datasets::Tokenizer plain;
  static const auto normalising = datasets::Tokenizer::learn(std::span<const datasets::TextExample>());
  const datasets::Tokenizer& general =
      rules_of(model.backbone->tokenizer().rules()).normalises ? normalising : plain;
  const datasets::Tokenizer rules = input == Input::raw ? general : general.pretokenized();
  const std::array sides{LocatedWords(text.text, rules, false), LocatedWords(text.pair, rules, true)};
  std::vector<std::vector<WordWeight>> of_answers(answers.size());
  for (const int side : {0, 1}) {
    const LocatedWords& probed = sides[side];
    const Index count = std::ssize(probed.words);
    if (count == 0) continue;
    const std::string other = sides[1 - side].passage(0, 2 * passage_words);
    const Index parts = (count + passage_words - 1) / passage_words;
    for (Index part = 0; part < parts; ++part) {
      const Index begin = part * count / parts;
      const Index end = (part + 1) * count / parts;
      std::vector<std::string> variants{probed.passage(begin, end)};
      for (Index word = begin; word < end; ++word) variants.push_back(probed.passage(begin, end, word));
      std::vector<TextView> views;
      views.reserve(variants.size());
      for (const std::string& variant : variants)
        views.push_back(side == 0 ? TextView{variant, other} : TextView{other, variant});
      std::vector<double> whole(answers.size());
      const auto weigh = [&](std::size_t i, std::span<float> logits) {
        for (std::size_t answer = 0; answer < answers.size(); ++answer) {
          const double evidence = answers[answer].of(logits);
          if (i == 0) {
            whole[answer] = evidence;
            continue;
          }
          WordWeight& weighted = of_answers[answer].emplace_back(probed.words[begin + i - 1]);
          weighted.label = answers[answer].label;
          weighted.weight = (whole[answer] - evidence) / static_cast<double>(parts);
        }
      };
      model.predict_final_logits(views, input, weigh, no_progress);
    }
  }
  std::vector<WordWeight> weights;
  for (std::vector<WordWeight>& words : of_answers) {
    std::ranges::sort(words, {}, [](const WordWeight& word) {
      return std::tuple(-std::abs(word.weight), word.in_pair, word.begin);
    });
    weights.insert(weights.end(), words.begin(), words.end());
  }
  return weights;
}

}  // namespace heed::tasks::detail
