#pragma once

#include <algorithm>
#include <array>
#include <heed/datasets/vocabulary.hpp>

namespace heed::tasks::detail {

/// A model stores a word as text only if so many different training texts have it. A rarer one may be a name.
inline constexpr int least_texts = 3;

/// The hashes of the first different texts that have a word, and then zeros.
using FirstTexts = std::array<std::uint64_t, least_texts>;

inline void note_text(FirstTexts& texts, std::uint64_t hash) {
  auto* slot = std::ranges::find_if(texts, [&](std::uint64_t other) { return other == hash || other == 0; });
  if (slot != texts.end()) *slot = hash;
}

/// Finds the words that occur in fewer texts than that. A word is a run of letters in any case; in a script
/// without spaces, two neighbouring characters.
class RareWords {
 public:
  void count(std::string_view text);
  /// Whether `word` is one of the counted texts' words, and rare there.
  bool has(std::string_view word) const;
  /// The text with spaces inside its rare words, addresses and long numbers, so that none of them can enter a
  /// vocabulary of so many `pieces`. A word stays whole if it is too infrequent to enter it anyway.
  std::string cut(std::string_view text, Index pieces) const;

 private:
  datasets::Vocabulary words_;
  std::vector<FirstTexts> texts_;
  Index total_ = 0;
};

}  // namespace heed::tasks::detail
