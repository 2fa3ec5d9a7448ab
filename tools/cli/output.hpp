#pragma once

#include <exception>
#include <heed/core/detail/json_text.hpp>
#include <heed/core/detail/printable.hpp>

namespace heed::cli {

using heed::detail::json_line;
using heed::detail::printable;
using Json = heed::detail::OrderedJson;

/// Thrown when nobody reads standard output any more, as after `| head`. The command then ends quietly.
struct OutputClosed : std::exception {};

/// Buffered writing to standard output. Both throw OutputClosed, or an Error if the disk is full.
void print(std::string_view text);
void flush();

/// For answers, which a user or a program may be waiting for.
inline void print_now(std::string_view text) {
  print(text);
  flush();
}

/// A line on standard error, made printable. Ranks other than 0 keep silent.
void note(std::string_view message, const char* event = "message");
void warn(std::string_view message);
/// The line that `note` would write.
std::string note_line(std::string_view message, const char* event);
/// From now on those lines, are JSON objects that name their `event`.
void note_as_json();

/// While one exists, warnings wait for its end, so that what is printed meanwhile does not bury them.
struct WarningsLast {
  WarningsLast();
  ~WarningsLast();
  WarningsLast(const WarningsLast&) = delete;
  WarningsLast& operator=(const WarningsLast&) = delete;
};

}  // namespace heed::cli
