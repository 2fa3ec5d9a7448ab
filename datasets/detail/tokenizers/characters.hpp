#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <heed/core/detail/printable.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The Unicode properties that tokens and features depend on.
namespace heed::datasets::detail {

enum class CharacterKind : std::uint8_t {
  space,
  letter,
  digit,
  unspaced,  // of a script written without spaces between words
  mark,      // belongs to the character before it
  symbol,    // anything else, a byte of invalid UTF-8 included
};

struct Character {
  char32_t code;
  std::uint8_t size;  // in bytes
  CharacterKind kind;

  bool is_alphanumeric() const { return kind == CharacterKind::letter || kind == CharacterKind::digit; }
  bool is_apostrophe() const { return code == '\'' || code == U'’'; }
  bool is_emoji() const {
    return (code >= 0x2600 && code < 0x2800) || (code >= 0x2B00 && code < 0x2C00) ||
           (code >= 0x1F000 && code < 0x1FB00);
  }
  bool is_no_break_space() const { return code == 0xA0 || code == 0x202F; }
};

using heed::detail::continues_character;

Character wide_character_at(std::string_view text, std::size_t at);

/// At or past the end of the text, it returns a space of size 0.
inline Character character_at(std::string_view text, std::size_t at) {
  if (at >= text.size()) return {0, 0, CharacterKind::space};
  const auto* bytes = reinterpret_cast<const unsigned char*>(text.data()) + at;
  const char32_t byte = bytes[0];
  if (byte >= 0xE4 && byte <= 0xE9 && at + 2 < text.size() && continues_character(text[at + 1]) &&
      continues_character(text[at + 2])) {
    // The main block of Han characters needs no look-up.
    const char32_t code = ((byte & 0xFU) << 12) | ((bytes[1] & 0x3FU) << 6) | (bytes[2] & 0x3FU);
    if (code >= 0x4E00) return {code, 3, CharacterKind::unspaced};
  }
  if (byte >= 0x80) return wide_character_at(text, at);
  if ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z') return {byte, 1, CharacterKind::letter};
  if (byte == ' ' || (byte >= '\t' && byte <= '\r')) return {byte, 1, CharacterKind::space};
  return {byte, 1, byte >= '0' && byte <= '9' ? CharacterKind::digit : CharacterKind::symbol};
}

/// The bytes [begin, end) of a text.
struct ByteRange {
  std::size_t begin = 0;
  std::size_t end = 0;

  std::string_view of(std::string_view text) const { return text.substr(begin, end - begin); }
};

/// Calls `visit(code, bytes)` for each character in a part of a text. A byte that is not UTF-8 is U+FFFD.
void for_each_character(std::string_view text, ByteRange part, const auto& visit) {
  for (std::size_t at = part.begin; at < part.end;) {
    const Character character = character_at(text, at);
    visit(character.code, ByteRange{at, at + character.size});
    at += character.size;
  }
}

/// A part of a text without the characters at its ends for whose codes `is_space` holds.
ByteRange without_outer_space(std::string_view text, ByteRange part, const auto& is_space) {
  ByteRange inner{part.end, part.end};
  for_each_character(text, part, [&](char32_t code, ByteRange at) {
    if (!is_space(code)) inner = {std::min(inner.begin, at.begin), at.end};
  });
  return inner;
}

/// An invalid code point becomes U+FFFD.
void append_utf8(std::string& text, char32_t code);

/// The end of the run of letters or of digits at `at`; else of the one character there, with its marks and
/// the other parts of an emoji.
std::size_t unit_end(std::string_view text, std::size_t at);

bool is_upper_case(char32_t code);
bool is_lower_case(char32_t code);
void append_lower_case(std::string& out, std::string_view text);
std::string to_lower_case(std::string_view text);
/// With its first character in upper case.
std::string capitalised(std::string_view text);
/// The result of utf8proc_map with these `options`, or nothing if the text is not valid UTF-8.
std::optional<std::string> unicode_mapped(std::string_view text, int options);

/// Whether `part` is a view into `text`. A token may instead point into a tokeniser's exceptions.
inline bool lies_in(std::string_view text, std::string_view part) {
  return std::less_equal()(text.data(), part.data()) && std::less()(part.data(), text.data() + text.size());
}

/// Joins letters and the accents typed after them (NFC). Invalid UTF-8 stays as it is.
void compose_accents(std::string& text);
/// The same in every script, for a text of any length. A run of 100 accents is composed in parts.
std::string composed(std::string_view text);

/// The parts of `text` between white space. It does not split at no-break spaces.
std::vector<std::string_view> split_at_spaces(std::string_view text);

}  // namespace heed::datasets::detail
