#pragma once

#include <exception>
#include <heed/core/detail/printable.hpp>
#include <limits>

namespace heed::cli {

using heed::detail::printable;

/// Thrown when nobody reads standard output any more, as after `| head`. The command then ends quietly.
struct OutputClosed : std::exception {};

/// Buffered writing to standard output. Both throw OutputClosed, or an Error if the disk is full.
void print(std::string_view text);
void flush();

/// A line on standard error, made printable. Ranks other than 0 keep silent.
void note(std::string_view message);
void warn(std::string_view message);

/// While one exists, warnings wait for its end, so that what is printed meanwhile does not bury them.
struct WarningsLast {
  WarningsLast();
  ~WarningsLast();
  WarningsLast(const WarningsLast&) = delete;
  WarningsLast& operator=(const WarningsLast&) = delete;
};

/// As much of `printable(text)` as fits in `most_columns` of a terminal. Chinese characters take two.
struct Fitted {
  std::string text;
  int columns = 0;
  bool is_cut = false;
};
Fitted fit(std::string_view text, int most_columns = std::numeric_limits<int>::max());

/// `printable(text)`, with spaces added to fill `columns`.
std::string padded(std::string_view text, int columns);

}  // namespace heed::cli
