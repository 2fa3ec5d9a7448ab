#pragma once

#include <heed/datasets/metrics.hpp>
#include <heed/datasets/treebank.hpp>

// Which words are the same in two analyses of one text, by the rules of the CoNLL 2018 shared task.
namespace heed::tasks::detail {

/// Sentences with their extents in the text. Offsets count its bytes, without the spaces.
struct LocatedText {
  using Extent = std::pair<Index, Index>;

  struct Word {
    const datasets::ParsedWord* columns;
    Extent token;
    bool is_of_multiword;
    Index head;  // among all words; or −1 for a root, and −2 if there is none
    std::size_t sentence;
  };

  std::vector<Word> words;
  std::vector<Extent> tokens;
  std::vector<Extent> sentences;

  /// The sentences must outlive it.
  explicit LocatedText(std::span<const datasets::ParsedSentence> all);
};

datasets::Matches match_extents(std::span<const LocatedText::Extent> expected,
                                std::span<const LocatedText::Extent> predicted);

/// For each expected word, the predicted one, or −1.
std::vector<Index> align_words(const LocatedText& expected, const LocatedText& predicted);

}  // namespace heed::tasks::detail
