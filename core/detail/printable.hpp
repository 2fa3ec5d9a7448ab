#pragma once

#include <string>
#include <string_view>

namespace heed::detail {

/// `text` as valid UTF-8 that cannot steer a terminal. A control character, or one that sets the direction of
/// writing, is spelt as in JSON (\u001b), and a byte that is not UTF-8 as in C (\xff).
std::string printable(std::string_view text);

/// A name from a file, made printable and cut to fit a one-line message.
std::string shown(std::string_view name);

}  // namespace heed::detail
