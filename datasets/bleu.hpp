#pragma once

#include <array>
#include <heed/core/shape.hpp>
#include <span>
#include <string>

namespace heed::datasets {
namespace detail {
/// What a report shows beside the score.
struct BleuDetails {
  std::array<double, 4> precisions{};  // of 1-grams to 4-grams, as fractions of 1
  double brevity_penalty = 0;
  Index predicted_words = 0;
  Index expected_words = 0;
  std::string tokenizer{};  // by sacreBLEU's name: "13a", "zh" or "char"
};
}  // namespace detail

/// How well translations match their references.
struct Bleu : detail::BleuDetails {
  double score = 0;  // from 0 to 100
};

/// Corpus BLEU of untokenised texts with one reference each, as in sacreBLEU: case matters, and the smoothing
/// is "exp". The script of the references picks the tokeniser: "zh" for Chinese, "char" for other text
/// without spaces, such as Japanese or Thai, and else "13a". Throws if the sizes differ.
Bleu bleu(std::span<const std::string> expected, std::span<const std::string> predicted);

namespace detail {
/// Also splits the sentences into `without_each.size()` groups, and gives the score with each left out.
Bleu bleu_with_jackknife(std::span<const std::string> expected, std::span<const std::string> predicted,
                         std::span<double> without_each);
}  // namespace detail

}  // namespace heed::datasets
