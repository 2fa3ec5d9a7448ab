#pragma once

#include <string>
#include <vector>

// Keeps a command from destroying what it reads, or what is there.

namespace heed::cli {

/// Throws UsageError if standard output is that file, which would then grow as fast as it is read.
void check_output_is_elsewhere(const std::string& input);

/// Throws UsageError if writing `output` would replace one of the files that the command reads.
void check_not_an_input(const std::string& output, const std::vector<std::string>& inputs);

/// Throws unless `file` is new, or may be replaced.
void check_is_new(const std::string& file, bool overwrite);

}  // namespace heed::cli
