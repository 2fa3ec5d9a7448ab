#include "output.hpp"

#include <cerrno>
#include <cstdio>
#include <heed/core/error.hpp>
#include <heed/core/ranks.hpp>
#include <optional>
#include <system_error>
#include <vector>

namespace heed::cli {
namespace {

std::optional<std::vector<std::string>> waiting_warnings;
bool notes_are_json = false;

[[noreturn]] void fail_to_print() {
  if (errno == EPIPE) throw OutputClosed();
  throw Error("cannot write to standard output: {}", std::generic_category().message(errno));
}

}  // namespace

void print(std::string_view text) {
  if (!text.empty() && std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) fail_to_print();
}

void flush() {
  if (std::fflush(stdout) != 0) fail_to_print();
}

std::string note_line(std::string_view message, const char* event) {
  return heed::detail::message_line(message, notes_are_json, event);
}

void note(std::string_view message, const char* event) {
  if (this_rank() == 0) std::fputs(note_line(message, event).c_str(), stderr);
}

void note_as_json() {
  notes_are_json = true;
}

void warn(std::string_view message) {
  const std::string line = fmt::format("warning: {}", message);
  if (!waiting_warnings) return note(line);
  waiting_warnings->push_back(line);
}

WarningsLast::WarningsLast() {
  waiting_warnings.emplace();
}

WarningsLast::~WarningsLast() {
  for (const std::string& line : waiting_warnings.value_or(std::vector<std::string>())) note(line);
  waiting_warnings.reset();
}

}  // namespace heed::cli
