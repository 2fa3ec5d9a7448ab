#include <cmath>
#include <heed/tasks/detail/report/word_weights.hpp>
#include <heed/tasks/detail/strings.hpp>

namespace heed::tasks::detail {
namespace {

std::vector<std::string_view> explained_labels(const std::vector<WordWeight>& weights) {
  std::vector<std::string_view> labels;
  for (const WordWeight& weighted : weights) {
    if (labels.empty() || labels.back() != weighted.label) labels.emplace_back(weighted.label);
  }
  return labels;
}

}  // namespace

Json explanation_as_json(const std::vector<WordWeight>& weights, std::size_t indent) {
  Json list = Json::array();
  for (const WordWeight& weighted : weights) {
    const Index shift = weighted.in_pair ? 0 : static_cast<Index>(indent);
    Json entry{{"text", weighted.text},
               {"start", weighted.begin + shift},
               {"end", weighted.end + shift},
               {"weight", in_digits(weighted.weight, 4)}};
    if (!weighted.label.empty()) entry["label"] = weighted.label;
    if (weighted.in_pair) entry["in_pair"] = true;
    list.push_back(std::move(entry));
  }
  return list;
}

std::string top_words(const std::vector<WordWeight>& weights) {
  const auto labels = explained_labels(weights);
  std::string text;
  for (const std::string_view label : labels) {
    if (labels.size() > 1) text += fmt::format("{}{}: ", text.empty() ? "" : "; ", label);
    for (int count = 0; const WordWeight& weighted : weights) {
      if (weighted.label == label && count < 5)
        text += fmt::format("{}{} {:+.3g}", count++ == 0 ? "" : ", ", weighted.text, weighted.weight);
    }
  }
  return text;
}

void for_each_shade(std::string_view text, bool is_pair, const std::vector<WordWeight>& weights,
                    std::string_view label, const std::function<void(std::string_view, double)>& visit) {
  std::vector<const WordWeight*> words;
  double heaviest = std::numeric_limits<double>::min();
  for (const WordWeight& weighted : weights) {
    if (weighted.label == label) heaviest = std::max(heaviest, std::abs(weighted.weight));
    if (weighted.label == label && weighted.in_pair == is_pair) words.push_back(&weighted);
  }
  std::ranges::sort(words, {}, &WordWeight::begin);
  Index done = 0;
  const auto take = [&](Index end, double shade) {
    std::size_t bytes = 0;
    for (; bytes < text.size() && (continues_character(text[bytes]) || done < end); ++bytes)
      done += continues_character(text[bytes]) ? 0 : 1;
    visit(text.substr(0, bytes), shade);
    text.remove_prefix(bytes);
  };
  for (const WordWeight* word : words) {
    take(word->begin, 0);
    take(word->end, word->weight / heaviest);
  }
  visit(text, 0);
}

std::string in_colours(std::string_view text, std::string_view pair, const std::vector<WordWeight>& weights) {
  const auto labels = explained_labels(weights);
  std::string lines;
  const auto add = [&](std::string_view part, double shade) {
    // Blue and orange among a terminal's 256 colours, from pale to deep.
    constexpr std::array<std::array<int, 3>, 2> colours{{{153, 111, 33}, {223, 215, 208}}};
    const int depth = static_cast<int>(std::min(std::abs(shade) * 4, 3.0));
    lines += depth == 0 ? printable(part)
                        : fmt::format("\x1b[38;5;16;48;5;{}m{}\x1b[0m", colours[shade > 0 ? 0 : 1][depth - 1],
                                      printable(part));
  };
  for (const std::string_view label : labels) {
    lines += labels.size() > 1 ? fmt::format("  {}: ", printable(label)) : "  ";
    for_each_shade(text, false, weights, label, add);
    if (!pair.empty()) lines += " | ";
    for_each_shade(pair, true, weights, label, add);
    lines += '\n';
  }
  return lines;
}

}  // namespace heed::tasks::detail
