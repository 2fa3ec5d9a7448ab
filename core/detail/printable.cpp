#include <utf8proc.h>

#include <algorithm>
#include <charconv>
#include <heed/core/detail/printable.hpp>
#include <heed/core/error.hpp>

namespace heed::detail {
namespace {

bool steers_terminal(utf8proc_int32_t character) {
  const bool sets_direction =
      (character >= 0x202A && character <= 0x202E) || (character >= 0x2066 && character <= 0x2069);
  return sets_direction || utf8proc_category(character) == UTF8PROC_CATEGORY_CC;
}

}  // namespace

std::string printable(std::string_view text) {
  if (std::ranges::all_of(text, [](char byte) { return byte >= ' ' && byte <= '~'; }))
    return std::string(text);
  std::string result;
  while (!text.empty()) {
    const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
    utf8proc_int32_t character = 0;
    const auto size = utf8proc_iterate(bytes, std::ssize(text), &character);
    if (size < 0) {
      result += fmt::format("\\x{:02x}", *bytes);
    } else if (steers_terminal(character)) {
      result += fmt::format("\\u{:04x}", character);
    } else {
      result += text.substr(0, size);
    }
    text.remove_prefix(size < 0 ? 1 : size);
  }
  return result;
}

std::string shown(std::string_view name) {
  constexpr std::size_t longest = 200;
  return printable(name.substr(0, longest)) + (name.size() > longest ? "..." : "");
}

double as_written(float value) {
  const std::string digits = fmt::format("{}", value);
  double widened = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), widened);
  return widened;
}

}  // namespace heed::detail
