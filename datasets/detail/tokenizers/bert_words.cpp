#include <utf8proc.h>

#include <algorithm>
#include <heed/datasets/detail/tokenizers/bert_words.hpp>
#include <heed/datasets/detail/tokenizers/characters.hpp>

// The rules are those of BertNormalizer and BertPreTokenizer in Hugging Face's `tokenizers`.

namespace heed::datasets::detail {
namespace {

using CodePoint = utf8proc_int32_t;

bool is_bert_space(CodePoint code) {
  const auto category = utf8proc_category(code);
  return code == '\t' || code == '\n' || code == '\r' ||
         (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP);
}

/// Invalid UTF-8 is among these, as U+FFFD.
bool is_bert_control(CodePoint code) {
  const auto category = utf8proc_category(code);
  return code == 0xFFFD || (category >= UTF8PROC_CATEGORY_CC && category <= UTF8PROC_CATEGORY_CO);
}

/// In ASCII, also symbols like $ and +.
bool is_bert_punctuation(CodePoint code) {
  const auto category = utf8proc_category(code);
  return category >= UTF8PROC_CATEGORY_PC &&
         category <= (code < 0x80 ? UTF8PROC_CATEGORY_SO : UTF8PROC_CATEGORY_PO);
}

bool is_bert_chinese(CodePoint code) {
  static constexpr std::array<std::pair<CodePoint, CodePoint>, 7> blocks{{
      {0x3400, 0x4DBF},
      {0x4E00, 0x9FFF},
      {0xF900, 0xFAFF},
      {0x20000, 0x2A6DF},
      {0x2A700, 0x2B81F},
      {0x2B920, 0x2CEAF},  // the block starts at 2B820, but not for Hugging Face
      {0x2F800, 0x2FA1F},
  }};
  return code >= blocks[0].first &&
         std::ranges::any_of(blocks, [&](auto block) { return code >= block.first && code <= block.second; });
}

/// What one character turns into: nothing, for an accent; up to three letters, for a Korean syllable.
void fold_character(CodePoint code, const WordPieceOptions& options, std::vector<CodePoint>& folded) {
  folded.assign(1, code);
  if (options.strip_accents && code >= 0x80) {
    folded.resize(8);  // no canonical decomposition has more than 4
    folded.resize(utf8proc_decompose_char(code, folded.data(), 8, UTF8PROC_DECOMPOSE, nullptr));
    std::erase_if(folded, [](CodePoint part) { return utf8proc_category(part) == UTF8PROC_CATEGORY_MN; });
  }
  if (!options.lower_case) return;
  if (code == U'İ' && !options.strip_accents) folded = {'i', 0x307};  // alone in having a longer lower case
  for (CodePoint& part : folded) part = utf8proc_tolower(part);
}

std::string_view special_piece_at(std::string_view text) {
  for (const std::string_view piece : special_pieces) {
    if (text.starts_with(piece)) return text.substr(0, piece.size());
  }
  return {};
}

}  // namespace

std::vector<BertWord> bert_words(std::string_view text, const WordPieceOptions& options) {
  std::vector<BertWord> words;
  std::vector<CodePoint> folded;
  bool touches_word = false;  // no space has come since the last word
  bool word_is_open = false;  // and that word can take more letters
  for (std::size_t at = 0; at < text.size();) {
    if (const auto special = text[at] == '[' ? special_piece_at(text.substr(at)) : ""; !special.empty()) {
      words.push_back({special, std::string(special), special.size(), true});
      touches_word = word_is_open = false;
      at += special.size();
      continue;
    }
    const Character character = character_at(text, at);
    const auto code = static_cast<CodePoint>(character.code);
    folded.clear();
    if (is_bert_space(code)) {
      touches_word = word_is_open = false;
    } else if (!is_bert_control(code)) {
      fold_character(code, options, folded);
    }
    for (const CodePoint part : folded) {
      const bool stands_alone = is_bert_punctuation(part) || (options.split_chinese && is_bert_chinese(code));
      if (stands_alone || !word_is_open) words.push_back({.spelling = text.substr(at, 0)});
      std::array<utf8proc_uint8_t, 4> bytes{};
      const auto size = utf8proc_encode_char(part, bytes.data());
      words.back().normal.append(reinterpret_cast<const char*>(bytes.data()), size);
      ++words.back().characters;
      touches_word = true;
      word_is_open = !stands_alone;
    }
    at += character.size;
    if (touches_word) words.back().spelling = {words.back().spelling.data(), text.data() + at};
  }
  return words;
}

}  // namespace heed::datasets::detail
