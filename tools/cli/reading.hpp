#pragma once

#include <heed/datasets/read.hpp>
#include <string>
#include <vector>

#include "command.hpp"

namespace heed::cli {

/// The flags that say how to read a data file, the same for every command.
class ReadingFlags {
 public:
  /// `flags`, followed by these, which point into this object.
  std::vector<Flag> after(std::vector<Flag> flags);
  /// Throws UsageError for an unknown format or flags that contradict each other.
  datasets::ReadOptions options() const;

 private:
  datasets::ReadOptions options_;
  std::string format_;
  std::string tree_classes_ = "5";
  bool header_ = false;
  bool no_header_ = false;
};

/// Says on standard error what was read.
void announce(const datasets::ReadSummary& summary);

/// Throws UsageError if writing `output` would replace one of the files that the command reads.
void check_not_an_input(const std::string& output, const std::vector<std::string>& inputs);

}  // namespace heed::cli
