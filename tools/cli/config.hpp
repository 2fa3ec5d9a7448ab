#pragma once

#include "command.hpp"

namespace heed::cli {

/// The arguments that a file of `name = value` lines gives to `command`: those above the first heading, and
/// those under `[COMMAND]`. Throws UsageError with the file and line, or Error if it cannot be read.
Arguments read_config(const std::string& file, const Command& command, const Names& all_commands);

}  // namespace heed::cli
