#include <heed/datasets/detail/tokenizers/pipeline/pipeline.hpp>
#include <heed/datasets/pretrained_tokenizer.hpp>
#include <heed/datasets/vocabulary.hpp>
#include <map>
#include <queue>
#include <set>
#include <utility>

// Pieces are learned as in byte-pair encoding: start from characters, and keep joining the pair of neighbours
// that is most frequent. (SentencePiece, which is optional, has no notion of BERT's "##".)

namespace heed::datasets {
namespace {

constexpr Id most_counted_words = 500'000;

Vocabulary count_bert_words(const std::function<bool(std::string&)>& next,
                            const detail::WordPieceOptions& options) {
  Vocabulary words;
  const detail::Pipeline bert(detail::TokenizerSpec::of_bert(
      {detail::bert_special_tokens.begin(), detail::bert_special_tokens.end()}, options));
  const auto longest = bert.spec().rules.integer("model/max_input_chars_per_word", 0);
  for (std::string text; next(text);) {
    bert.for_each_word(text, [&](const detail::AlignedText& from, detail::ByteRange range, Id added) {
      const std::string_view word = range.of(from.text());
      if (added != no_label ||
          std::ssize(word) - std::ranges::count_if(word, detail::continues_character) > longest)
        return;
      words.add(word);
      // Forgets the rarest words, so that memory is bounded.
      if (words.size() < most_counted_words) return;
      for (Index least = 2; words.size() > most_counted_words / 2; least *= 2)
        words = words.by_frequency(least);
    });
  }
  return words;
}

/// "cat" → "c", "##a", "##t"
std::vector<std::string> character_pieces(std::string_view word) {
  std::vector<std::string> pieces;
  for (const char byte : word) {
    if (!detail::continues_character(byte)) pieces.emplace_back(pieces.empty() ? "" : "##");
    pieces.back() += byte;
  }
  return pieces;
}

/// The special tokens, then as many of the most frequent characters as fit. A letter may both start and
/// continue a word, wherever it was seen.
Vocabulary first_pieces(const Vocabulary& words, Index size) {
  Vocabulary characters;
  for (Id word = 0; word < words.size(); ++word) {
    const std::vector<std::string> parts = character_pieces(words[word]);
    for (std::size_t i = 0; i < parts.size(); ++i) {
      characters.add(parts[i], words.count(word));
      const detail::Character first = detail::character_at(words[word], 0);
      if (parts.size() > 1 || first.is_alphanumeric())
        characters.add(i == 0 ? "##" + parts[i] : parts[i].substr(2), 0);
    }
  }
  characters = characters.by_frequency(0);
  Vocabulary pieces;
  for (const std::string_view special : detail::bert_special_tokens) pieces.add(special);
  for (Id id = 0; id < characters.size() && pieces.size() < size; ++id) pieces.add(characters[id]);
  return pieces;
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

}  // namespace

PretrainedTokenizer PretrainedTokenizer::learn(const std::function<bool(std::string& text)>& next, Index size,
                                               const detail::WordPieceOptions& options) {
  if (size <= std::ssize(detail::bert_special_tokens)) {
    throw Error("WordPiece: a vocabulary of {} pieces has no room beside the 5 special ones", size);
  }
  const Vocabulary words = count_bert_words(next, options);
  if (words.size() == 0) throw Error("WordPiece: there is no word to learn pieces from");
  Vocabulary pieces = first_pieces(words, size);

  PiecePairs pairs;
  for (Id word = 0; word < words.size() && pieces.size() < size; ++word) {
    std::vector<Id> ids;
    for (const std::string& piece : character_pieces(words[word])) ids.push_back(pieces.id(piece));
    pairs.add(std::move(ids), words.count(word));
  }
  for (PiecePairs::Pair best; pieces.size() < size && pairs.most_frequent(best);) {
    pairs.join(best, pieces.add(pieces[best.first] + pieces[best.second].substr(2)));
  }
  return PretrainedTokenizer(pieces.entries(), options);
}

}  // namespace heed::datasets
