#pragma once

#include <functional>
#include <heed/autograd/checkpoint.hpp>
#include <heed/datasets/read.hpp>
#include <string>
#include <vector>

#include "../tasks/traits.hpp"

namespace heed::cli {

/// The flags that say how to read a data file, the same for every command.
class ReadingFlags {
 public:
  /// They point into this object. In `predict`, even a task that learns from plain text reads any format.
  Flags flags(bool formats_suit_all = false);
  /// Throws UsageError for an unknown format.
  datasets::ReadOptions options() const;

  bool implies_several_labels() const;

  /// What a model should remember of how its training file was read.
  Settings annotations(const datasets::ReadSummary& summary) const;
  /// Takes the flags that were not given from those annotations. `--tag-column` is taken only if `format`
  /// gives the model's own, or `automatic` for one that is unknown.
  void follow(const Archive& checkpoint, const std::function<datasets::Format()>& format);

 private:
  datasets::ReadOptions options_;
  std::string format_;
  std::string tree_classes_;
  std::string tag_names_;
  bool header_ = false;
  bool no_header_ = false;
};

/// Those of a model's training file.
datasets::detail::ColumnNames usual_columns_of(const Archive& checkpoint);

/// Says on standard error what was read.
void announce(const datasets::ReadSummary& summary);

/// Throws UsageError if standard output is that file, which would then grow as fast as it is read.
void check_output_is_elsewhere(const std::string& input);
/// Throws UsageError if writing `output` would replace one of the files that the command reads.
void check_not_an_input(const std::string& output, const std::vector<std::string>& inputs);

}  // namespace heed::cli
