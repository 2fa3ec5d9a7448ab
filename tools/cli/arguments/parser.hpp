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

}  // namespace heed::cli
