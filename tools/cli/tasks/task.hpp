#pragma once

#include <heed/core/archive.hpp>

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

/// A function for each command. Those that run a model take its checkpoint, to free it once they have a copy.
struct Task {
  Training (*train)(const Request& request);
  Scores (*eval)(const Request& request, Archive checkpoint);
  void (*predict)(const Request& request, Archive checkpoint);
  /// Returns the page.
  std::string (*attention)(const Request& request, Archive checkpoint);
  void (*data)(const Request& request);
};

Task tagger_task();
Task classifier_task();
Task translator_task();
Task masked_lm_task();

/// Both throw UsageError if one of the arguments does not apply to the task.
Task task_named(std::string_view name, const Arguments& arguments);
/// Also sets the threads.
std::pair<Task, Archive> open_model(const Request& request, const Arguments& arguments);

}  // namespace heed::cli
