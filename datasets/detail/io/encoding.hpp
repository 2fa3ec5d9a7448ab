#pragma once

#include <cstddef>
#include <string_view>

// What a file's bytes say about its encoding. Each function returns an empty view if it has no answer.
namespace heed::datasets::files {

inline constexpr std::string_view utf8_name = "UTF-8";
/// How much text a guess looks at.
inline constexpr std::size_t encoding_sample_bytes = std::size_t{64} << 10U;

/// The encoding that a byte-order mark declares.
std::string_view marked_encoding(std::string_view start);
/// "UTF-16LE" or "UTF-16BE", from where the zero bytes fall.
std::string_view unmarked_utf16(std::string_view start);
/// For a file that is not text, what it is and what to do about it.
std::string_view binary_kind(std::string_view start);
/// UTF-8, or what Western or East Asian Windows saves, for a sample that is not all ASCII.
std::string_view likeliest_encoding(std::string_view sample);

}  // namespace heed::datasets::files
