#pragma once

#include <string>
#include <string_view>

namespace heed::detail {

/// Whether a byte of UTF-8 is a continuation byte, and so not the start of a character.
constexpr bool continues_character(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U;
}

/// `text` as valid UTF-8 that cannot steer a terminal. A control character, or one that sets the direction of
/// writing, is spelt as in JSON (\u001b), and a byte that is not UTF-8 as in C (\xff).
std::string printable(std::string_view text);

/// A name from a file, made printable and cut to fit a one-line message.
std::string shown(std::string_view name);

/// The double with the same shortest digits as `value`, so that 0.1F does not print as 0.10000000149.
double as_written(float value);

}  // namespace heed::detail
