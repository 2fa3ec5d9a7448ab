#pragma once

#include <heed/core/archive.hpp>

#include <heed/tasks/audit.hpp>

#include "../arguments/request.hpp"
#include "../output/scores.hpp"

// All that differs between the tasks, so that each command is written once. To add a task, write a file in
// this folder, declare its function here, and give it a name and traits in the list in task.cpp.
namespace heed::cli {

struct Training {
  std::optional<std::size_t> examples{};  // unknown if the text is streamed
  double seconds = 0;
  tasks::History history{};
  std::optional<Scores> dev{};
  std::optional<Scores> test{};
};

/// Its suspects and conflicts are known by their lines, or in a folder by their numbers in `files`, from 1.
struct FileAudit : tasks::Audit {
  datasets::ReadSummary summary;
  Names files;

  std::string place(std::size_t line) const {
    return printable(files.empty() ? summary.place(summary.path, line) : files[line - 1]);
  }
};

/// A function for each command. Those that run a model take its checkpoint, to free it once they have a copy.
struct Task {
  Training (*train)(const Request& request);
  Scores (*eval)(const Request& request, Archive checkpoint);
  void (*predict)(const Request& request, Archive checkpoint);
  /// Returns the page.
  std::string (*attention)(const Request& request, Archive checkpoint);
  void (*data)(const Request& request);
  /// Null for a task without labels.
  FileAudit (*audit)(const Request& request) = nullptr;
};

/// `run` audits the examples. Texts that have a file each are numbered first.
template <class Example>
FileAudit audit_of_file(datasets::Dataset<Example> data, const auto& run) {
  announce(data.summary);
  Names files;
  if constexpr (requires { data.examples[0].file; }) {
    for (Example& example : data.examples) {
      if (example.file.empty()) continue;
      files.push_back(example.file);
      example.line = files.size();
    }
  }
  FileAudit audit{run(data.examples), std::move(data.summary), std::move(files)};
  for (auto& group : audit.conflicts) {
    for (std::size_t& place : group) place = data.examples[place].line;
  }
  return audit;
}

Task tagger_task();
Task parser_task();
Task classifier_task();
Task multi_label_task();
Task regressor_task();
Task translator_task();
Task masked_lm_task();

/// These throw UsageError if one of the arguments does not apply to the task.
Task task_named(std::string_view name, const Arguments& arguments);
/// That of `request.task`; but a classifier of several labels is a task of its own.
Task task_asked_for(const Request& request, const Arguments& arguments);
/// Scores a model on `request.data`, which is read as its training file was.
Scores evaluate(const Task& task, Request& request, Archive checkpoint);
/// Also sets the threads.
std::pair<Task, Archive> open_model(const Request& request, const Arguments& arguments);

}  // namespace heed::cli
