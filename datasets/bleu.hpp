#pragma once

#include <array>
#include <heed/core/shape.hpp>
#include <span>
#include <string>

namespace heed::datasets {

/// How well translations match their references.
struct Bleu {
  double score = 0;                    // from 0 to 100
  std::array<double, 4> precisions{};  // of runs of one to four words, as fractions of 1
  double brevity_penalty = 0;
  Index predicted_words = 0;
  Index expected_words = 0;
};

/// The BLEU of a whole corpus of untokenised texts, with one reference each, as sacreBLEU computes it by
/// default: case matters, the tokeniser is "13a", and the smoothing "exp". Throws if the sizes differ.
Bleu bleu(std::span<const std::string> expected, std::span<const std::string> predicted);

}  // namespace heed::datasets
