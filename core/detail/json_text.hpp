#pragma once

#include <algorithm>
#include <heed/core/detail/printable.hpp>
#include <nlohmann/json.hpp>

namespace heed::detail {

/// For output, which keeps the order of its members.
using OrderedJson = nlohmann::ordered_json;

/// Bytes that are not UTF-8 become U+FFFD, and NaN null.
std::string json_text(const auto& value, int indent = -1) {
  return value.dump(indent, ' ', /*ensure_ascii=*/false, nlohmann::json::error_handler_t::replace);
}

/// The same for a terminal, which would obey the C1 controls that JSON allows.
inline std::string printable_json(const OrderedJson& value) {
  std::string text = json_text(value);
  const auto may_steer = [](unsigned char byte) { return byte == 0x7F || byte == 0xC2 || byte == 0xE2; };
  return std::ranges::any_of(text, may_steer) ? printable(text) : std::move(text);
}

inline std::string json_line(const OrderedJson& value) {
  return printable_json(value) + '\n';
}

/// A message as a line of progress, among others that are JSON or text.
inline std::string message_line(std::string_view text, bool as_json, const char* event = "message") {
  return as_json ? json_line({{"event", event}, {"text", text}}) : printable(text) + '\n';
}

}  // namespace heed::detail
