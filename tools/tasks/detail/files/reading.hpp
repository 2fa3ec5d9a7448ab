#pragma once

#include <heed/tasks/detail/training/training_run.hpp>
#include <heed/tasks/task.hpp>

namespace heed::tasks::detail {

using Names = std::vector<std::string>;

/// On standard error, on rank 0 of a verbose request.
inline void note(const Request& request, const std::string& line) {
  note(request.training, line);
}
inline void warn(const Request& request, const std::string& line) {
  warn(request.training, line);
}

/// Says what was read.
void announce(const Request& request, const datasets::ReadSummary& summary);

void warn_of_overlap(const Request& request, Index repeated, std::size_t all, std::string_view part);

/// Of one of the task's own flags; nothing if it was not given, or is a switch that is off.
std::optional<double> flag_of(const Request& request, std::string_view name);

/// Those of "--a --b" that a task shares with others.
std::vector<TaskFlag> shared_flags(std::string_view names, const std::string& commands = "");
std::vector<TaskFlag> operator+(std::vector<TaskFlag> first, const std::vector<TaskFlag>& second);

/// What a model remembers of how its training file was read, so that later files need no flags.
struct ReadingMemory {
  datasets::detail::ColumnNames columns{};
  std::string label_separator{};
  std::string tag_names{};  // between commas
  // These two hold for files of the `format`.
  std::string tag_column{};
  int tree_classes = 0;
  std::string format{};

  static ReadingMemory of(const datasets::ReadOptions& options, const datasets::ReadSummary& summary);

  Fields fields();

  /// As TrainOptions::annotations.
  Settings annotations();
};

/// Takes the options that were not given from the model's memory, but for the tag column.
void read_as_in_training(datasets::ReadOptions& options, const Archive& checkpoint);

}  // namespace heed::tasks::detail
