#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// What a file's bytes say about its encoding. Each function returns an empty text if it has no answer.
namespace heed::datasets::files {

inline constexpr std::string_view utf8_name = "UTF-8";
/// How much text a guess looks at.
inline constexpr std::size_t encoding_sample_bytes = std::size_t{64} << 10U;

/// The encoding that a byte-order mark declares.
std::string_view marked_encoding(std::string_view start);
/// "UTF-16LE" or "UTF-16BE", if that is how the line ends are written.
std::string_view encoding_of_line_ends(std::string_view start);
/// For a file that is not text, what it is and what to do about it.
std::string_view binary_kind(std::string_view start);
/// UTF-8 if most lines beyond ASCII are valid as that; otherwise uchardet's guess, by a name that iconv
/// knows.
std::string guess_encoding(std::string_view sample);

}  // namespace heed::datasets::files
