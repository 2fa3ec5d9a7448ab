#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

// Strings of any bytes and any length, as the NUL-terminated rows of one width that HDF5 can checksum.

namespace heed::detail {

/// Writes NUL as DLE "0", and DLE (byte 16) as DLE "1". All else stands for itself.
std::string escape_text(std::string_view text);
/// Stops at the first NUL.
std::string unescape_text(std::string_view stored);

struct TextRows {
  std::size_t width = 1;
  std::string bytes;  // [rows, width]
};

/// Row i holds string i, escaped. One that is far longer than the rest is cut and ends with DLE "+"; what
/// remains of it follows the last string, in as many rows as it needs.
TextRows to_rows(std::span<const std::string> strings);
std::vector<std::string> from_rows(const TextRows& rows);

}  // namespace heed::detail
