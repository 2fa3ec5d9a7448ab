#pragma once

#include <exception>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace heed::cli {

/// Thrown when nobody reads standard output any more, as after `| head`. The command then ends quietly.
struct OutputClosed : std::exception {};

/// Buffered writing to standard output. Both throw OutputClosed, or an Error if the disk is full.
void print(std::string_view text);
void flush();

/// A line on standard error, made printable. Ranks other than 0 keep silent.
void note(std::string_view message);
void warn(std::string_view message);

/// `text` with control characters and invalid bytes escaped, so that it cannot steer a terminal.
std::string printable(std::string_view text);
/// `printable(text)`, with spaces added to fill `columns` of a terminal. Chinese characters take two.
std::string padded(std::string_view text, int columns);
int columns_of(std::string_view text);

/// Without a newline. Invalid UTF-8 becomes U+FFFD, and NaN becomes null.
std::string json_line(const nlohmann::ordered_json& value);
/// JSON text, for those who need too little of it to compile the library.
std::string json_string(std::string_view text);
std::string json_strings(const std::vector<std::string>& texts);

}  // namespace heed::cli
