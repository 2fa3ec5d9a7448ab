#pragma once

#include <heed/datasets/vocabulary.hpp>
#include <map>
#include <queue>
#include <set>
#include <utility>

// Pieces are learned as in byte-pair encoding: start from characters, and keep joining the pair of neighbours
// that is most frequent.
namespace heed::datasets::detail {

/// Counts a word. When there are very many, it forgets the rarest, so that memory is bounded.
inline void count_word(Vocabulary& words, std::string_view word) {
  constexpr Id most = 500'000;
  words.add(word);
  if (words.size() < most) return;
  for (Index least = 2; words.size() > most / 2; least *= 2) words = words.by_frequency(least);
}

/// The words as sequences of pieces, with a count of every pair of neighbours.
class PiecePairs {
 public:
  using Pair = std::pair<Id, Id>;

  void add(std::vector<Id> pieces, Index count) {
    words_.push_back({std::move(pieces), count});
    tally(words_.size() - 1, +1, no_label);
  }

  /// False when no pair occurs twice.
  bool most_frequent(Pair& best) {
    for (const Pair& pair : std::exchange(fresh_, {})) queue_.emplace(pairs_[pair].count, pair);
    while (!queue_.empty() && queue_.top().first >= 2) {
      const auto [queued, pair] = queue_.top();
      queue_.pop();
      best = pair;
      if (pairs_[pair].count == queued) return true;
      queue_.emplace(pairs_[pair].count, pair);  // it has become rarer since
    }
    return false;
  }

  void join(Pair pair, Id joined) {
    for (const std::size_t word : std::exchange(pairs_[pair].words, {})) {
      tally(word, -1, joined);
      std::vector<Id>& pieces = words_[word].pieces;
      for (std::size_t i = 0; i + 1 < pieces.size(); ++i) {
        if (Pair(pieces[i], pieces[i + 1]) != pair) continue;
        pieces[i] = joined;
        pieces.erase(pieces.begin() + static_cast<Index>(i) + 1);
      }
      tally(word, +1, joined);
    }
  }

 private:
  struct Word {
    std::vector<Id> pieces;
    Index count;
  };
  struct Occurrences {
    Index count = 0;
    std::vector<std::size_t> words;  // that have had the pair
  };

  /// Adds or takes away a word's pairs. Those with the piece `joined`, or all if there is none, are new.
  void tally(std::size_t word, Index sign, Id joined) {
    const auto& [pieces, count] = words_[word];
    for (std::size_t i = 0; i + 1 < pieces.size(); ++i) {
      const Pair pair(pieces[i], pieces[i + 1]);
      Occurrences& found = pairs_[pair];
      found.count += sign * count;
      if (sign < 0 || (joined != no_label && pair.first != joined && pair.second != joined)) continue;
      if (found.words.empty() || found.words.back() != word) found.words.push_back(word);
      fresh_.insert(pair);
    }
  }

  std::vector<Word> words_;
  std::map<Pair, Occurrences> pairs_;
  std::set<Pair> fresh_;  // not yet queued with their counts
  std::priority_queue<std::pair<Index, Pair>> queue_;
};

}  // namespace heed::datasets::detail
