#pragma once

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>

#include "text.hpp"

namespace heed::cli {

using Json = nlohmann::ordered_json;

/// Invalid UTF-8 becomes U+FFFD, and NaN null. JSON allows raw C1 controls, but a terminal would obey them.
inline std::string json_text(const Json& value) {
  std::string text = value.dump(-1, ' ', false, Json::error_handler_t::replace);
  const auto may_steer = [](unsigned char byte) { return byte == 0x7F || byte == 0xC2 || byte == 0xE2; };
  if (std::ranges::any_of(text, may_steer)) return printable(text);  // which is slow
  return text;
}

/// Rounded to so many significant digits. A float32 holds seven.
inline double in_digits(double value, int digits) {
  const std::string text = fmt::format("{:.{}g}", value, digits);
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

inline std::string json_line(const Json& value) {
  return json_text(value) + '\n';
}

}  // namespace heed::cli
