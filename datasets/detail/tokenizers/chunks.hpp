#pragma once

#include <heed/datasets/vocabulary.hpp>
#include <span>
#include <unordered_set>

namespace heed::datasets::detail {

/// Text between spaces, and the tokens that a corpus made of it.
struct Chunk {
  std::string_view text;
  std::vector<std::string_view> tokens;
  Index count = 0;
  Index texts = 0;  // the number of different texts that have it
};

/// Counts the distinct chunks of a corpus, which are all that a tokeniser learns from.
class ChunkCounter {
 public:
  using Words = std::span<const std::string_view>;
  /// What to assume of a hyphen or slash that is a token.
  enum class Hyphens : bool { stand_free, touch };

  /// Lines up `tokens` with the text that they came from, as far as that can be done.
  void add(std::string_view text, Words tokens);
  /// Guesses where the text had no spaces: before stops and clitics, and perhaps round hyphens.
  void add(Words tokens, Hyphens hyphens);
  /// The views last until the next `add`.
  std::vector<Chunk> chunks() const;

 private:
  void begin_text(Words tokens);
  void tally(std::string_view key);
  void add_chunk(std::string_view text, Words tokens);

  Vocabulary counts_;  // a key is the text and its tokens, with spaces between
  std::vector<Index> texts_;
  std::vector<Index> last_text_;  // in which each was counted
  std::unordered_set<std::uint64_t> hashes_;
  bool is_copy_ = false;  // of an earlier text
  std::string key_;
};

}  // namespace heed::datasets::detail
