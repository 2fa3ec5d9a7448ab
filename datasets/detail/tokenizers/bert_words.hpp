#pragma once

#include <array>
#include <heed/datasets/word_piece.hpp>
#include <string>
#include <string_view>
#include <vector>

// The first half of BERT's tokeniser: from a text to the words that are then cut into pieces.
namespace heed::datasets::detail {

/// In the order in which a learned vocabulary starts with them.
inline constexpr std::array<std::string_view, 5> special_pieces{"[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"};
/// A word of more characters is [UNK].
inline constexpr std::size_t longest_bert_word = 100;

struct BertWord {
  std::string_view spelling;  // in the text
  std::string normal;         // valid UTF-8, without control characters, and folded as the options say
  std::size_t characters = 0;
  bool is_special = false;
};

std::vector<BertWord> bert_words(std::string_view text, const WordPieceOptions& options);

inline bool is_utf8_continuation(char byte) {
  return (static_cast<unsigned char>(byte) >> 6U) == 2;
}

}  // namespace heed::datasets::detail
