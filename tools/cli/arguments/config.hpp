#pragma once

#include "../commands/command.hpp"

namespace heed::cli {

/// The arguments that a file of `name = value` lines gives to `command`: those under `[COMMAND]`, and those
/// above the first heading, unless only other commands have them. Throws UsageError with the file and line,
/// or Error if it cannot be read.
Arguments read_config(const std::string& file, const Command& command, const std::vector<Command>& commands);

}  // namespace heed::cli
