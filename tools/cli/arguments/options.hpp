#pragma once

#include <heed/tasks/task.hpp>

#include "../commands/command.hpp"

namespace heed::cli {

using tasks::detail::all_tasks;
using tasks::detail::built_in_task;
using tasks::detail::BuiltInTask;

/// What the user has typed. Each command has flags for the part that it uses.
struct Options {
  tasks::Request request;

  // For the command itself.
  std::string task;
  std::string model;
  std::string text;
  std::string out;
  int threads = 0;
  bool vocabulary = false;

  // `request_of` turns these into the request's own types.
  std::string format;
  std::string tree_classes;
  std::string tag_names;
  std::string positions;
  std::string precision;
  int seed = 1;
  bool header = false;
  bool no_header = false;
  bool pretokenized = false;
  bool no_attention = false;
  std::map<std::string, bool> switches;
  std::map<std::string, std::optional<int>> whole_numbers;
  std::map<std::string, std::optional<float>> real_numbers;
};

/// Builds the request, which writes to standard output and standard error. Also sets the threads.
tasks::Request request_of(const Options& given);

/// The tasks that list a flag for a command. If none does, it applies to all.
Names tasks_taking(std::string_view flag, std::string_view command);
/// Adds the flags that the tasks bring to a command, and notes of every flag which tasks list it.
Command with_task_flags(Command command, Options& given);

// The flags that several commands have.
Flag task_flag(Options& given);
Flag model_flag(Options& given);
Flag target_flag(Options& given);
Flag report_flag(Options& given);
Flag pretokenized_flag(Options& given);
Flag training_precision_flag(std::string& name);
Flag predicting_precision_flag(Options& given);
Flags reading_flags(Options& given);
/// How a model learns and what shape it has.
Flags training_flags(Options& given);

/// None for "auto", or no name at all.
std::optional<Precision> chosen_precision(const std::string& name);

/// The model, in its precision.
Archive read_model(const Options& given);

/// These two throw UsageError if one of the arguments does not apply to the task.
const BuiltInTask& named_task(const Options& given, const tasks::Request& request,
                              const Arguments& arguments);
const BuiltInTask& task_of(const Archive& checkpoint, const Arguments& arguments);

// These keep a command from destroying what it reads, or what is there.

/// Throws UsageError if standard output is that file, which would then grow as fast as it is read.
void check_output_is_elsewhere(const std::string& input);

/// Throws UsageError if writing `output` would replace one of the files that the command reads.
void check_not_an_input(const std::string& output, const std::vector<std::string>& inputs);

/// Throws unless `file` is new, or may be replaced.
void check_is_new(const std::string& file, bool overwrite);

}  // namespace heed::cli
