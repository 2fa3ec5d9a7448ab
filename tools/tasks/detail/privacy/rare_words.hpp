#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <heed/datasets/vocabulary.hpp>

namespace heed::tasks::detail {

/// A word that a model stores as text must occur in so many different training texts. A rarer one may be a
/// name.
inline constexpr int least_texts = 3;

/// The hashes of the first different texts that have a word, and then zeros.
using FirstTexts = std::array<std::uint64_t, least_texts>;

inline void note_text(FirstTexts& texts, std::uint64_t hash) {
  auto* place = std::ranges::find_if(texts, [&](std::uint64_t other) { return other == hash || other == 0; });
  if (place != texts.end()) *place = hash;
}

/// Finds the words of fewer texts. A word is a run of letters in any case; in a script without spaces, two
/// neighbours.
class RareWords {
 public:
  void count(std::string_view text);
  /// Whether `word` is one of the counted texts' words, and rare there.
  bool has(std::string_view word) const;
  /// The text with spaces inside its rare words, addresses and long numbers, so that none can become one of
  /// so many `pieces` that are learned from it. A word stays whole if it is too scarce for that anyway.
  std::string cut(std::string_view text, Index pieces) const;

 private:
  datasets::Vocabulary words_;
  std::vector<FirstTexts> texts_;
  Index total_ = 0;
};

}  // namespace heed::tasks::detail
