#pragma once

#include <heed/tasks/detail/progress.hpp>
#include <heed/tasks/detail/settings.hpp>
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

/// To `request.write`, or else to standard output.
inline void write(const Request& request, std::string_view lines) {
  request.write ? request.write(lines) : fmt::print("{}", lines);
}
/// Says what was read.
void announce(const Request& request, const datasets::ReadSummary& summary);

/// The value of one of the task's own flags, if it was given.
std::optional<double> flag_of(const Request& request, std::string_view name);
inline bool is_on(const Request& request, std::string_view name) {
  return flag_of(request, name).value_or(0) != 0;
}

/// Flags that the command defines, from their names between spaces, like "--a --b".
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
};

/// `request.training`, with what it needs to know of how files are read.
TrainOptions training_options(const Request& request);

/// Takes the options that were not given from the model's memory, but for the tag column.
void read_as_in_training(datasets::ReadOptions& options, const Archive& checkpoint);

}  // namespace heed::tasks::detail
