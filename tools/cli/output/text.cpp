#include "text.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <heed/core/error.hpp>
#include <heed/core/ranks.hpp>
#include <nlohmann/json.hpp>
#include <system_error>

namespace heed::cli {
namespace {

[[noreturn]] void fail_to_print() {
  if (errno == EPIPE) throw OutputClosed();
  throw Error("cannot write to standard output: {}", std::generic_category().message(errno));
}

/// Removes the first character of `text` and returns it; or one byte and -1, if it is invalid.
utf8proc_int32_t take_character(std::string_view& text) {
  utf8proc_int32_t character = -1;
  const auto size =
      utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &character);
  text.remove_prefix(size > 0 ? static_cast<std::size_t>(size) : 1);
  return size > 0 ? character : -1;
}

bool steers_terminal(utf8proc_int32_t character) {
  const bool sets_direction =
      (character >= 0x202A && character <= 0x202E) || (character >= 0x2066 && character <= 0x2069);
  return sets_direction || utf8proc_category(character) == UTF8PROC_CATEGORY_CC;
}

}  // namespace

void print(std::string_view text) {
  if (!text.empty() && std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) fail_to_print();
}

void flush() {
  if (std::fflush(stdout) != 0) fail_to_print();
}

void note(std::string_view message) {
  if (this_rank() == 0) std::fputs((printable(message) + '\n').c_str(), stderr);
}

void warn(std::string_view message) {
  note(fmt::format("warning: {}", message));
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const char* start = text.data();
    const auto character = take_character(text);
    if (character < 0) {
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(*start));
    } else if (steers_terminal(character)) {
      result += fmt::format("\\u{:04x}", character);
    } else {
      result.append(start, text.data());
    }
  }
  return result;
}

int columns_of(std::string_view text) {
  const std::string shown = printable(text);
  int columns = 0;
  for (std::string_view rest = shown; !rest.empty();) columns += utf8proc_charwidth(take_character(rest));
  return columns;
}

std::string padded(std::string_view text, int columns) {
  return printable(text).append(static_cast<std::size_t>(std::max(0, columns - columns_of(text))), ' ');
}

std::string json_line(const nlohmann::ordered_json& value) {
  return value.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace);
}

std::string json_string(std::string_view text) {
  return json_line(text);
}

std::string json_strings(const std::vector<std::string>& texts) {
  return json_line(texts);
}

}  // namespace heed::cli
