#pragma once

#include <charconv>
#include <cstddef>
#include <heed/core/detail/printable.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace heed::datasets::files {

using Views = std::vector<std::string_view>;

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

inline bool is_ascii(char byte) {
  return static_cast<unsigned char>(byte) < 0x80;
}

/// Without ASCII white space, padding NULs and DOS's end-of-file mark at either end.
std::string_view trim(std::string_view text);
inline bool is_blank(std::string_view text) {
  return trim(text).empty();
}

/// The trimmed pieces between separators, in the memory of `pieces`. Stops one past limits::tokens.
Views split_at(std::string_view text, char separator, Views pieces = {});
/// The pieces between runs of ASCII white space. Stops one past limits::tokens.
Views split_words(std::string_view text);
/// The lines, each without its LF and otherwise as it is.
Views split_lines(std::string_view text);
/// Whether a text is past limits::tokens. Quick for one that is too short to be.
bool has_too_many_tokens(std::string_view text);

/// The first word, which a no-break or ideographic space also ends, and the trimmed rest.
std::pair<std::string_view, std::string_view> split_first_word(std::string_view text);
std::string join(const std::vector<std::string>& pieces, std::string_view separator);

/// The value, if from_chars reads the whole of `text`.
template <class Number>
std::optional<Number> parse_number(std::string_view text, auto... base) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}
inline std::optional<std::size_t> whole_number(std::string_view text) {
  return parse_number<std::size_t>(text);
}
/// The value, if the whole of `text` is a finite number such as +1, 1.0, 1,0 or 1E+00.
std::optional<double> number(std::string_view text);
/// The value, if all of `text` is a finite number with this decimal mark. Its thousands may be set apart by
/// the other mark, by spaces or by apostrophes.
std::optional<double> decimal_number(std::string_view text, char mark);

/// With either mark.
inline bool is_number_cell(std::string_view cell) {
  return decimal_number(cell, '.') || decimal_number(cell, ',');
}

/// The only decimal mark with which `text` is a number; or 0, as for "7" and "1,234".
char decimal_mark_of(std::string_view text);

inline std::optional<char32_t> hexadecimal(std::string_view digits) {
  return parse_number<unsigned>(digits, 16);
}

/// The character of two units of UTF-16, if they are a surrogate pair.
inline std::optional<char32_t> paired(char32_t high, char32_t low) {
  if (high >> 10U != 0x36 || low >> 10U != 0x37) return std::nullopt;
  return 0x10000 + ((high & 0x3FFU) << 10U) + (low & 0x3FFU);
}
/// An invalid code point becomes U+FFFD.
std::string utf8_of(char32_t code);
/// The length of the valid UTF-8 character that starts `text`, or 0.
std::size_t character_bytes(std::string_view text);
/// The offset of the first byte that is not valid UTF-8, or npos.
std::size_t find_invalid_utf8(std::string_view text);
/// With accents composed and each run of any kind of space made one space, or none at the ends.
std::string tidy(std::string_view text);
/// `tidy`, and also without letter case, full-width forms and invisible characters.
std::string fold(std::string_view text);
bool is_one_of(std::string_view word, std::string_view words_between_spaces);

/// `text` as a table's cell that reads back as `text`. Without `quotes`, a quotation mark needs no quoting.
std::string to_cell(std::string_view text, char delimiter, bool quotes = true);
/// The reverse, if all of `cell` is in quotes and those inside are doubled. Otherwise `cell`.
std::string unquoted(std::string_view cell);
/// Whether the line starts a JSON array of objects or of arrays.
bool opens_json_array(std::string_view line);

using heed::detail::printable;
/// For messages: printable, in quotes, and cut if long.
std::string shown(std::string_view text);
/// "1 row", "2 rows".
std::string counted(std::size_t count, std::string_view noun);

}  // namespace heed::datasets::files
