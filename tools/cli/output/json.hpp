#pragma once

#include <nlohmann/json.hpp>

#include "text.hpp"

namespace heed::cli {

using Json = nlohmann::ordered_json;

/// Invalid UTF-8 becomes U+FFFD, and NaN null. JSON allows raw C1 controls, but a terminal would obey them.
inline std::string json_text(const Json& value) {
  return printable(value.dump(-1, ' ', false, Json::error_handler_t::replace));
}

inline std::string json_line(const Json& value) {
  return json_text(value) + '\n';
}

}  // namespace heed::cli
