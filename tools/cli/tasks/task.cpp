#include "task.hpp"

#include <algorithm>

#include "../output/text.hpp"

namespace heed::cli {
namespace {

std::vector<Task> all_tasks() {
  return {tagger_task(), classifier_task(), translator_task(), masked_lm_task()};
}

}  // namespace

Names task_names() {
  Names names;
  for (const Task& task : all_tasks()) names.emplace_back(task.name);
  return names;
}

Task task_named(std::string_view name, const Arguments& arguments) {
  check_apply(arguments, name);
  const std::vector<Task> tasks = all_tasks();
  return *std::ranges::find(tasks, name, &Task::name);
}

Task task_of(const Archive& checkpoint, const Arguments& arguments) {
  if (checkpoint.contains("training")) {
    note(fmt::format("{} is the state of a run: these are its latest weights, not its best",
                     checkpoint.source()));
  }
  const std::string& name = checkpoint.text("task");
  // A model refuses a checkpoint without a head, or of an unknown task, and says why.
  return std::ranges::count(task_names(), name) > 0 ? task_named(name, arguments) : tagger_task();
}

}  // namespace heed::cli
