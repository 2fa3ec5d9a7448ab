#include <fmt/ranges.h>
#include <utf8proc.h>

#include <cmath>
#include <heed/datasets/detail/io/limits.hpp>
#include <heed/datasets/detail/io/strings.hpp>
#include <heed/datasets/detail/tokenizers/characters.hpp>
#include <ranges>

namespace heed::datasets::files {
namespace {

bool is_ascii_space(char c) {
  return c == ' ' || (c >= '\t' && c <= '\r');
}

bool is_padding(char c) {
  return is_ascii_space(c) || c == '\0' || c == '\x1A';
}

std::string normalised(std::string_view text, int options) {
  const auto mapped = detail::unicode_mapped(text, options | UTF8PROC_COMPOSE);
  if (!mapped) return std::string(text);
  std::string result;
  detail::for_each_character(*mapped, {0, mapped->size()}, [&](char32_t code, detail::ByteRange at) {
    if (code > ' ' && utf8proc_category(static_cast<utf8proc_int32_t>(code)) != UTF8PROC_CATEGORY_ZS) {
      result += at.of(*mapped);
    } else if (!result.ends_with(' ')) {
      result += ' ';
    }
  });
  return std::string(trim(result));
}

}  // namespace

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_padding(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_padding(text.back())) text.remove_suffix(1);
  return text;
}

Views split_at(std::string_view text, char separator, Views pieces) {
  pieces.clear();
  pieces.reserve(10);
  while (pieces.size() <= limits::tokens) {
    const std::size_t end = text.find(separator);
    pieces.push_back(trim(text.substr(0, end)));
    if (end == std::string_view::npos) break;
    text.remove_prefix(end + 1);
  }
  return pieces;
}

Views split_words(std::string_view text) {
  Views words;
  for (text = trim(text); !text.empty() && words.size() <= limits::tokens;) {
    const auto length = static_cast<std::size_t>(std::ranges::find_if(text, is_ascii_space) - text.begin());
    words.push_back(text.substr(0, length));
    text = trim(text.substr(length));
  }
  return words;
}

Views split_lines(std::string_view text) {
  Views lines;
  lines.reserve(std::ranges::count(text, '\n') + 1);
  while (!text.empty()) {
    lines.push_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(lines.back().size() + 1, text.size()));
  }
  return lines;
}

bool has_too_many_tokens(std::string_view text) {
  return text.size() > limits::tokens && split_words(text).size() > limits::tokens;
}

std::pair<std::string_view, std::string_view> split_first_word(std::string_view text) {
  text = trim(text);
  for (std::size_t at = 0; at < text.size(); ++at) {
    for (const std::string_view space : {" ", "\t", "\u00A0", "\u3000"}) {
      if (text.substr(at).starts_with(space))
        return {text.substr(0, at), trim(text.substr(at + space.size()))};
    }
  }
  return {text, {}};
}

std::string join(const std::vector<std::string>& pieces, std::string_view separator) {
  return fmt::format("{}", fmt::join(pieces, separator));
}

std::optional<double> number(std::string_view text) {
  if (text.size() > 32) return std::nullopt;
  if (text.starts_with('+')) text.remove_prefix(1);
  std::string digits(text);
  // Before three digits, a comma may as well separate thousands.
  if (const auto comma = text.find(','); comma != std::string::npos && text.size() - comma != 4) {
    digits[comma] = '.';
  }
  const auto value = parse_number<double>(digits);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

std::string utf8_of(char32_t code) {
  std::string text;
  detail::append_utf8(text, code);
  return text;
}

std::size_t character_bytes(std::string_view text) {
  utf8proc_int32_t code = 0;
  const auto length =
      utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code);
  return length < 0 ? 0 : static_cast<std::size_t>(length);
}

std::size_t find_invalid_utf8(std::string_view text) {
  for (std::size_t at = 0; at < text.size();) {
    const auto first = static_cast<unsigned char>(text[at]);
    // After these first bytes, which cover most of Asia's scripts, any two continuation bytes are valid.
    const bool plain_triple = first >= 0xE1 && first <= 0xEC && at + 2 < text.size() &&
                              detail::continues_character(text[at + 1]) &&
                              detail::continues_character(text[at + 2]);
    const std::size_t length = first < 0x80 ? 1 : plain_triple ? 3 : character_bytes(text.substr(at));
    if (length == 0) return at;
    at += length;
  }
  return std::string_view::npos;
}

std::string tidy(std::string_view text) {
  return normalised(text, 0);
}

std::string fold(std::string_view text) {
  return normalised(text, UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE);
}

bool is_one_of(std::string_view word, std::string_view words_between_spaces) {
  const auto is_it = [&](const auto& each) { return std::ranges::equal(each, word); };
  return !word.empty() && std::ranges::any_of(std::views::split(words_between_spaces, ' '), is_it);
}

std::string to_cell(std::string_view text, char delimiter, bool quotes) {
  const std::string special{delimiter, '\n', '\r', quotes ? '"' : '\n'};
  if (text.find_first_of(special) == std::string_view::npos) return std::string(text);
  std::string cell = "\"";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell + '"';
}

std::string unquoted(std::string_view cell) {
  if (cell.size() < 3 || cell.front() != '"' || cell.back() != '"') return std::string(cell);
  std::string text;
  for (std::size_t i = 1; i + 1 < cell.size(); ++i) {
    if (cell[i] == '"') {
      ++i;
      if (cell[i] != '"' || i + 1 == cell.size()) return std::string(cell);
    }
    text += cell[i];
  }
  return text;
}

bool opens_json_array(std::string_view line) {
  line = trim(line);
  if (!line.starts_with('[')) return false;
  line = trim(line.substr(1));
  return line.empty() || line.starts_with('{') || line.starts_with('[') || line == "]";
}

std::string shown(std::string_view text) {
  std::size_t end = std::min<std::size_t>(text.size(), 40);
  while (end < std::min<std::size_t>(text.size(), 43) && character_bytes(text.substr(end)) == 0) ++end;
  return fmt::format("\"{}{}\"", printable(text.substr(0, end)), end < text.size() ? "..." : "");
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace heed::datasets::files
