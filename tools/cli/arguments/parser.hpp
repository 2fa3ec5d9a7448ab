#pragma once

#include "../commands/command.hpp"

namespace heed::cli {

/// What the user asks for: a command to run, the version, or else help.
struct Invocation {
  const Command* command = nullptr;
  Arguments arguments{};
  bool version = false;
  std::string help{};
};

/// Reads the command line and any --config file, and stores each value in its flag's target.
/// Throws UsageError.
Invocation parse(const std::vector<Command>& commands, int count, const char* const* words);

/// The arguments that a file of `name = value` lines gives to `command`: those under `[COMMAND]`, and those
/// above the first heading, unless only other commands have them. Throws UsageError with the file and line,
/// or Error if it cannot be read.
Arguments read_config(const std::string& file, const Command& command, const std::vector<Command>& commands);

}  // namespace heed::cli
