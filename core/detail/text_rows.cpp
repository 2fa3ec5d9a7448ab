#include <algorithm>
#include <heed/core/detail/printable.hpp>
#include <heed/core/detail/text_rows.hpp>

namespace heed::detail {
namespace {

constexpr char data_link_escape = '\x10';
constexpr std::string_view continuation_marker = "\x10+";

/// The most bytes in a row: enough for every string, unless that would make the rows mostly padding.
std::size_t row_capacity(std::span<const std::string> strings) {
  std::size_t longest = 0;
  std::size_t total = 0;
  for (const std::string& text : strings) {
    longest = std::max(longest, text.size());
    total += text.size();
  }
  constexpr std::size_t negligible_bytes = 1 << 16;
  const std::size_t affordable =
      std::max(negligible_bytes, 4 * total) / std::max<std::size_t>(strings.size(), 1);
  return std::min(longest, std::clamp<std::size_t>(affordable, 31, 1023));
}

/// Appends a row with as much of `text` as fits, and returns the rest.
std::string_view append_row(TextRows& rows, std::string_view text) {
  const std::size_t end = rows.bytes.size() + rows.width;
  std::size_t taken = text.size();
  if (taken >= rows.width) {
    taken = rows.width - 1 - continuation_marker.size();
    // Back to the start of a character, so that each row of valid UTF-8 is valid.
    for (int step = 0; step < 3 && continues_character(text[taken]); ++step) --taken;
  }
  rows.bytes += text.substr(0, taken);
  if (taken < text.size()) rows.bytes += continuation_marker;
  rows.bytes.resize(end);
  return text.substr(taken);
}

}  // namespace

std::string escape_text(std::string_view text) {
  std::string stored;
  for (const char byte : text) {
    if (byte == '\0' || byte == data_link_escape) {
      stored += {data_link_escape, byte == '\0' ? '0' : '1'};
    } else {
      stored += byte;
    }
  }
  return stored;
}

std::string unescape_text(std::string_view stored) {
  stored = stored.substr(0, stored.find('\0'));
  std::string text;
  while (true) {
    const std::size_t at = stored.find(data_link_escape);
    if (at == std::string_view::npos || at + 1 == stored.size()) break;
    text += stored.substr(0, at);
    text += stored[at + 1] == '0' ? '\0' : data_link_escape;
    stored.remove_prefix(at + 2);
  }
  text += stored;
  return text;
}

TextRows to_rows(std::span<const std::string> strings) {
  std::vector<std::string> escaped(strings.size());
  std::ranges::transform(strings, escaped.begin(), escape_text);
  TextRows rows{.width = row_capacity(escaped) + 1};
  std::vector<std::string_view> rests;
  for (const std::string& text : escaped) {
    if (const auto rest = append_row(rows, text); !rest.empty()) rests.push_back(rest);
  }
  for (std::string_view rest : rests) {
    while (!rest.empty()) rest = append_row(rows, rest);
  }
  return rows;
}

std::vector<std::string> from_rows(const TextRows& rows) {
  const auto row = [&](std::size_t number) {
    const auto padded = std::string_view(rows.bytes).substr(number * rows.width, rows.width);
    return padded.substr(0, padded.find('\0'));
  };
  // Each continuation marker means one row that is not a string of its own.
  const std::size_t row_count = rows.bytes.size() / rows.width;
  std::size_t count = row_count;
  for (std::size_t number = 0; number < row_count; ++number)
    count -= row(number).ends_with(continuation_marker) ? 1 : 0;

  std::vector<std::string> strings;
  strings.reserve(count);
  std::string joined;
  for (std::size_t number = 0, next_rest = count; number < count; ++number) {
    joined.clear();
    std::string_view piece = row(number);
    for (; piece.ends_with(continuation_marker); piece = row(next_rest++)) {
      joined += piece.substr(0, piece.size() - continuation_marker.size());
    }
    strings.push_back(unescape_text(joined += piece));
  }
  return strings;
}

}  // namespace heed::detail
