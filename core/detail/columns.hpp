#pragma once

#include <limits>
#include <string>
#include <string_view>

// Text cut or padded to a width, for terminals and tables.

namespace heed::detail {

/// As much of `printable(text)` as fits in `most_columns` of a terminal. Chinese characters take two.
struct Fitted {
  std::string text;
  int columns = 0;
  bool is_cut = false;
};

Fitted fit(std::string_view text, int most_columns = std::numeric_limits<int>::max());

/// `printable(text)`, with spaces added to fill `columns`.
std::string padded(std::string_view text, int columns);

/// At most so many bytes, ending with a whole character.
std::string_view start_of(std::string_view text, std::size_t bytes);

}  // namespace heed::detail
