#include <algorithm>
#include <cmath>
#include <heed/core/detail/columns.hpp>
#include <heed/tasks/detail/indices.hpp>
#include <heed/tasks/detail/report/html.hpp>
#include <heed/tasks/detail/strings.hpp>

namespace heed::tasks::detail {
namespace {

using ParsedWords = std::span<const datasets::ParsedWord>;

/// An arrow lies above the shorter ones that it overlaps. 0 for a word whose head is not drawn.
std::vector<int> levels_of_arrows(ParsedWords words) {
  std::vector<int> order = indices<int>(words.size());
  std::ranges::sort(order, {}, [&](int i) { return std::pair(std::abs(words[i].head - 1 - i), i); });
  std::vector<int> levels(words.size());
  std::vector<int> of_gaps(words.size());
  for (const int i : order) {
    const int head = words[i].head - 1;
    if (head < 0 || head >= std::ssize(words)) continue;
    const auto gaps = std::span(of_gaps).subspan(std::min(i, head), std::abs(i - head));
    levels[i] = std::ranges::max(gaps) + 1;
    std::ranges::fill(gaps, levels[i]);
  }
  return levels;
}

}  // namespace

std::string html::tree(const datasets::ParsedSentence& sentence, std::size_t most_words) {
  const ParsedWords words = ParsedWords(sentence.words).first(std::min(sentence.words.size(), most_words));
  constexpr int step = 24;
  constexpr int most_columns = 24;
  const std::vector<int> levels = levels_of_arrows(words);
  const int floor = (std::ranges::max(levels) + 2) * step;
  std::vector<int> middles;
  int width = 0;
  for (const auto& word : words) {
    const int columns =
        std::max({fit(word.form).columns, fit(word.lemma).columns, fit(word.relation).columns, 6});
    const int room = 16 + (9 * std::min(columns, most_columns));
    middles.push_back(width + (room / 2));
    width += room;
  }

  std::string arrows;
  std::string texts;
  const auto write = [&](int x, int y, std::string_view style, const std::string& text) {
    texts +=
        fmt::format(R"(<text x="{}" y="{}" class="{}">{}</text>)", x, y, style, clipped(text, most_columns));
  };
  for (std::size_t i = 0; i < words.size(); ++i) {
    const auto& word = words[i];
    const int x = middles[i];
    write(x, floor + 14, "form", word.form);
    if (word.upos != "_") write(x, floor + 34, "above", word.upos);
    if (word.lemma != "_") write(x, floor + 52, "nan", word.lemma);
    if (word.head != 0 && levels[i] == 0) continue;
    const int head = word.head == 0 ? x : middles[word.head - 1];
    const int from = head + (std::clamp(x - head, -1, 1) * std::max(4, 16 - (2 * levels[i])));
    const int top = word.head == 0 ? step : floor - (levels[i] * step);
    arrows +=
        fmt::format("M{} {}V{}H{}V{}m-4 -7l4 7l4 -7", from, word.head == 0 ? top : floor, top, x, floor);
    if (word.relation != "_") write((from + x) / 2, top - 9, "relation", word.relation);
  }
  return fmt::format(
      R"(<svg class="tree" width="{0}" height="{1}" viewBox="0 0 {0} {1}"><path d="{2}"/>{3}</svg>)", width,
      floor + 66, arrows, texts);
}

}  // namespace heed::tasks::detail
