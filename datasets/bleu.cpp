#include <algorithm>
#include <cmath>
#include <heed/core/error.hpp>
#include <heed/datasets/bleu.hpp>
#include <heed/datasets/detail/tokenizers/characters.hpp>
#include <map>
#include <vector>

// Papineni et al. 2002, with the tokeniser of NIST's mteval-v13a.
namespace heed::datasets {
namespace {

/// What Python's str.split takes for white space.
bool parts_bleu_words(char32_t code) {
  return (code >= 9 && code <= 13) || (code >= 0x1C && code <= 0x20) || (code >= 0x2000 && code <= 0x200A) ||
         std::u32string_view(U"\x85\xA0\x1680\x2028\x2029\x202F\x205F\x3000").find(code) != std::string::npos;
}

std::string with_replaced(std::string_view text, std::string_view old, std::string_view replacement) {
  std::string result;
  for (std::size_t at = 0; (at = text.find(old)) != std::string_view::npos;) {
    result.append(text.substr(0, at)).append(replacement);
    text.remove_prefix(at + old.size());
  }
  return result.append(text);
}

/// Parts two neighbouring bytes wherever `matches` them, and puts a space `before` the two or else after. As
/// with a regular expression, matches do not overlap.
template <class Matches>
std::string with_pairs_parted(std::string_view text, bool before, const Matches& matches) {
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (i + 1 < text.size() && matches(text[i], text[i + 1])) {
      result.append(before ? " " : "").append({text[i], ' ', text[i + 1]}).append(before ? "" : " ");
      ++i;
    } else {
      result += text[i];
    }
  }
  return result;
}

std::vector<std::string> bleu_words(std::string text) {
  text.erase(text.find_last_not_of(" \t\r\n") + 1);
  constexpr std::array<std::pair<std::string_view, std::string_view>, 6> replacements{
      {{"<skipped>", ""}, {"-\n", ""}, {"&quot;", "\""}, {"&amp;", "&"}, {"&lt;", "<"}, {"&gt;", ">"}}};
  for (const auto& [old, replacement] : replacements) text = with_replaced(text, old, replacement);

  constexpr std::string_view symbols = "!\"#$%&()*+/:;<=>?@[\\]^_`{|}~";
  std::string spaced = " ";
  for (const char c : text) {
    spaced += symbols.find(c) == std::string_view::npos ? std::string{c} : std::string{' ', c, ' '};
  }
  spaced += ' ';
  const auto digit = [](char c) { return c >= '0' && c <= '9'; };
  const auto stop = [](char c) { return c == '.' || c == ','; };
  spaced = with_pairs_parted(spaced, false, [&](char a, char b) { return !digit(a) && stop(b); });
  spaced = with_pairs_parted(spaced, true, [&](char a, char b) { return stop(a) && !digit(b); });
  spaced = with_pairs_parted(spaced, false, [&](char a, char b) { return digit(a) && b == '-'; });

  std::vector<std::string> words;
  for (std::size_t at = 0, begin = 0; at < spaced.size();) {
    const detail::Character character = detail::character_at(spaced, at);
    if (parts_bleu_words(character.code)) {
      if (at > begin) words.push_back(spaced.substr(begin, at - begin));
      begin = at + character.size;
    }
    at += character.size;
  }
  return words;
}

/// How often each run of `order` words occurs.
std::map<std::string, Index> count_runs(const std::vector<std::string>& words, std::size_t order) {
  std::map<std::string, Index> counts;
  for (std::size_t first = 0; first + order <= words.size(); ++first) {
    std::string run;
    for (std::size_t i = first; i < first + order; ++i) run.append(words[i]).append(" ");
    ++counts[run];
  }
  return counts;
}

}  // namespace

Bleu bleu(std::span<const std::string> expected, std::span<const std::string> predicted) {
  if (expected.size() != predicted.size()) {
    throw Error("bleu: {} references do not fit {} translations", expected.size(), predicted.size());
  }
  constexpr std::size_t orders = 4;
  Bleu result;
  std::array<double, orders> correct{};
  std::array<double, orders> total{};
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const std::vector<std::string> reference = bleu_words(expected[i]);
    const std::vector<std::string> translation = bleu_words(predicted[i]);
    result.expected_words += std::ssize(reference);
    result.predicted_words += std::ssize(translation);
    for (std::size_t n = 0; n < orders; ++n) {
      auto available = count_runs(reference, n + 1);
      for (const auto& [run, count] : count_runs(translation, n + 1)) {
        correct[n] += static_cast<double>(std::min(count, available[run]));
        total[n] += static_cast<double>(count);
      }
    }
  }

  const auto wanted = static_cast<double>(result.expected_words);
  result.brevity_penalty = total[0] >= wanted ? 1 : (total[0] == 0 ? 0 : std::exp(1 - (wanted / total[0])));
  if (correct[0] == 0) return result;
  double product = 1;
  double pretended = 1;  // an order without a match counts as having half of one, the next a quarter
  for (std::size_t n = 0; n < orders; ++n) {
    if (correct[n] == 0) correct[n] = pretended /= 2;
    result.precisions[n] = total[n] > 0 ? correct[n] / total[n] : 0;
    product *= result.precisions[n];
  }
  result.score = 100 * result.brevity_penalty * std::pow(product, 1.0 / orders);
  return result;
}

}  // namespace heed::datasets
