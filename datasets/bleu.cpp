#include <cmath>
#include <heed/core/error.hpp>
#include <heed/datasets/bleu.hpp>
#include <heed/datasets/detail/tokenizers/characters.hpp>
#include <map>

// Papineni et al. 2002, with sacreBLEU's tokenisers. Its default is that of NIST's mteval-v13a.
namespace heed::datasets {
namespace {

/// What Python's str.split takes for white space.
bool is_bleu_space(char32_t code) {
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

/// Puts a space between two neighbouring bytes that `matches`, and another `before` the two or else after. As
/// with a regular expression, matches do not overlap.
std::string with_pairs_spaced(std::string_view text, bool before, const auto& matches) {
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

/// Puts spaces round each character that `stands_alone`.
std::string with_characters_spaced(std::string_view text, bool (*stands_alone)(char32_t)) {
  std::string result;
  detail::for_each_character(text, {0, text.size()}, [&](char32_t code, detail::ByteRange at) {
    const char* space = stands_alone(code) ? " " : "";
    result.append(space).append(at.of(text)).append(space);
  });
  return result;
}

/// The rules that "13a" and "zh" share. Stops, commas and hyphens stay inside numbers.
std::string with_punctuation_spaced(std::string_view text) {
  constexpr std::string_view symbols = "!\"#$%&()*+/:;<=>?@[\\]^_`{|}~";
  std::string spaced;
  for (const char c : text) {
    spaced += symbols.find(c) == std::string_view::npos ? std::string{c} : std::string{' ', c, ' '};
  }
  const auto digit = [](char c) { return c >= '0' && c <= '9'; };
  const auto stop = [](char c) { return c == '.' || c == ','; };
  spaced = with_pairs_spaced(spaced, false, [&](char a, char b) { return !digit(a) && stop(b); });
  spaced = with_pairs_spaced(spaced, true, [&](char a, char b) { return stop(a) && !digit(b); });
  return with_pairs_spaced(spaced, false, [&](char a, char b) { return digit(a) && b == '-'; });
}

std::string spaced_as_13a(std::string text) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 6> replacements{
      {{"<skipped>", ""}, {"-\n", ""}, {"&quot;", "\""}, {"&amp;", "&"}, {"&lt;", "<"}, {"&gt;", ">"}}};
  for (const auto& [old, replacement] : replacements) text = with_replaced(text, old, replacement);
  return with_punctuation_spaced(' ' + text + ' ');
}

/// The characters that sacreBLEU's "zh" makes words of their own. Its first range is meant for the ideographs
/// from U+20000, but takes in quotation marks and symbols instead; published scores depend on that.
bool stands_alone_in_zh(char32_t code) {
  constexpr std::array<std::pair<char32_t, char32_t>, 13> ranges{{{0x2001, 0x2A6D},
                                                                  {0x2E80, 0x2FDF},
                                                                  {0x2FF0, 0x303F},
                                                                  {0x3100, 0x312F},
                                                                  {0x31A0, 0x31EF},
                                                                  {0x3200, 0x4DB5},
                                                                  {0x4E00, 0x9FBB},
                                                                  {0xF900, 0xFA2D},
                                                                  {0xFA30, 0xFA6A},
                                                                  {0xFA70, 0xFAD9},
                                                                  {0xFE10, 0xFE1F},
                                                                  {0xFE30, 0xFE4F},
                                                                  {0xFF00, 0xFFEF}}};
  return std::ranges::any_of(ranges,
                             [&](const auto& range) { return code >= range.first && code <= range.second; });
}

/// Text counts as unspaced if it has more characters of such scripts than words of others.
std::string tokenizer_for(std::span<const std::string> references) {
  Index words = 0;
  Index unspaced = 0;
  Index ideographs = 0;
  for (const std::string& text : references) {
    for (std::size_t at = 0; at < text.size(); at = detail::unit_end(text, at)) {
      const detail::Character first = detail::character_at(text, at);
      if (first.kind == detail::CharacterKind::letter) ++words;
      if (first.kind != detail::CharacterKind::unspaced) continue;
      ++unspaced;
      if ((first.code >= 0x3400 && first.code < 0xFB00) || first.code >= 0x20000) ++ideographs;
    }
  }
  if (unspaced <= words) return "13a";
  return 10 * ideographs >= 9 * unspaced ? "zh" : "char";  // Japanese has far more kana than a tenth
}

std::vector<std::string> bleu_words(std::string_view text, std::string_view tokenizer) {
  text = detail::without_outer_space(text, {0, text.size()}, is_bleu_space).of(text);
  const std::string spaced = tokenizer == "13a" ? spaced_as_13a(std::string(text))
                             : tokenizer == "zh"
                                 ? with_punctuation_spaced(with_characters_spaced(text, stands_alone_in_zh))
                                 : with_characters_spaced(text, [](char32_t /*code*/) { return true; });
  std::vector<std::string> words;
  bool in_word = false;
  detail::for_each_character(spaced, {0, spaced.size()}, [&](char32_t code, detail::ByteRange at) {
    if (!in_word && !is_bleu_space(code)) words.emplace_back();
    in_word = !is_bleu_space(code);
    if (in_word) words.back() += at.of(spaced);
  });
  return words;
}

/// How often each n-gram of `order` words occurs.
std::map<std::string, Index> count_ngrams(const std::vector<std::string>& words, std::size_t order) {
  std::map<std::string, Index> counts;
  for (std::size_t first = 0; first + order <= words.size(); ++first) {
    std::string ngram;
    for (std::size_t i = first; i < first + order; ++i) ngram.append(words[i]).append(" ");
    ++counts[ngram];
  }
  return counts;
}

constexpr std::size_t orders = 4;

/// The counts that BLEU is computed from, summed over sentences.
struct BleuCounts {
  std::array<double, orders> correct{};
  std::array<double, orders> total{};
  Index expected_words = 0;

  void add(const BleuCounts& other) {
    for (std::size_t n = 0; n < orders; ++n) {
      correct[n] += other.correct[n];
      total[n] += other.total[n];
    }
    expected_words += other.expected_words;
  }
};

Bleu score_of(BleuCounts counts, const std::string& tokenizer) {
  auto& [correct, total, expected_words] = counts;
  Bleu result{{.predicted_words = static_cast<Index>(total[0]),
               .expected_words = expected_words,
               .tokenizer = tokenizer}};
  const auto wanted = static_cast<double>(result.expected_words);
  result.brevity_penalty = total[0] >= wanted ? 1 : (total[0] == 0 ? 0 : std::exp(1 - (wanted / total[0])));
  if (correct[0] == 0) return result;
  double product = 1;
  double smoothed = 1;  // the first order without a match counts 1/2, the next 1/4
  for (std::size_t n = 0; n < orders; ++n) {
    if (correct[n] == 0) correct[n] = smoothed /= 2;
    result.precisions[n] = total[n] > 0 ? correct[n] / total[n] : 0;
    product *= result.precisions[n];
  }
  result.score = 100 * result.brevity_penalty * std::pow(product, 1.0 / orders);
  return result;
}

}  // namespace

Bleu detail::bleu_with_jackknife(std::span<const std::string> expected,
                                 std::span<const std::string> predicted, std::span<double> without_each) {
  if (expected.size() != predicted.size())
    throw Error("bleu: {} references do not fit {} translations", expected.size(), predicted.size());
  const std::string tokenizer = tokenizer_for(expected);
  BleuCounts all;
  std::vector<BleuCounts> without(without_each.size());
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const std::vector<std::string> reference = bleu_words(expected[i], tokenizer);
    const std::vector<std::string> translation = bleu_words(predicted[i], tokenizer);
    BleuCounts own{.expected_words = std::ssize(reference)};
    for (std::size_t n = 0; n < orders; ++n) {
      auto available = count_ngrams(reference, n + 1);
      for (const auto& [ngram, count] : count_ngrams(translation, n + 1)) {
        own.correct[n] += static_cast<double>(std::min(count, available[ngram]));
        own.total[n] += static_cast<double>(count);
      }
    }
    all.add(own);
    for (std::size_t group = 0; group < without.size(); ++group) {
      if (group != i % without.size()) without[group].add(own);
    }
  }
  for (std::size_t group = 0; group < without.size(); ++group)
    without_each[group] = score_of(without[group], tokenizer).score;
  return score_of(all, tokenizer);
}

Bleu bleu(std::span<const std::string> expected, std::span<const std::string> predicted) {
  return detail::bleu_with_jackknife(expected, predicted, {});
}

}  // namespace heed::datasets
