#include <algorithm>
#include <heed/datasets/detail/io/strings.hpp>
#include <heed/tasks/detail/files/answers.hpp>
#include <heed/tasks/detail/task_list.hpp>
#include <heed/tasks/detail/task_model.hpp>

namespace heed::tasks {

const Task* find_task(std::string_view name) {
  return detail::built_in_task(name);
}

const Task& task_of(const Archive& checkpoint) {
  if (const Task* task = find_task(checkpoint.text("task"))) return *task;
  detail::refuse_task(checkpoint, "");
}

namespace detail {

const std::vector<const BuiltInTask*>& all_tasks() {
#define HEED_TASK_ENTRY(name) &name##_task(),
  static const std::vector<const BuiltInTask*> all{HEED_FOR_EACH_TASK(HEED_TASK_ENTRY)};
#undef HEED_TASK_ENTRY
  return all;
}

const BuiltInTask* built_in_task(std::string_view name) {
  const auto found = std::ranges::find(all_tasks(), name, &Task::name);
  return found == all_tasks().end() ? nullptr : *found;
}

bool BuiltInTask::takes(std::string_view flag, std::string_view command) const {
  return std::ranges::any_of(flags, [&](const TaskFlag& own) {
    return own.name == flag && (own.commands.empty() || datasets::files::is_one_of(command, own.commands));
  });
}

void BuiltInTask::audit(const Request& /*request*/) const {
  throw UsageError("a {} has no labels to audit", name);
}

Predictor predictor_for(const Archive& checkpoint, Request request) {
  request.json = true;
  if (checkpoint.text("task") == "encoder") return embedding_predictor(checkpoint);
  return built_in_task(task_of(checkpoint).name)->predictor(checkpoint, request);
}

void refuse_task(const Archive& checkpoint, std::string_view wanted) {
  const std::string& task = checkpoint.text("task");
  if (task == "custom") {
    throw Error(
        "{}: a custom model: its network is in the code of the script that saved it, so only that script can "
        "run it; 'heed inspect' shows what it holds",
        checkpoint.source());
  }
  if (task == "encoder" && checkpoint.contains("config/unused_head")) {
    throw Error("{}: its head is {}, which Heed does not run; train one --from it", checkpoint.source(),
                checkpoint.text("config/unused_head"));
  }
  if (task == "encoder") {
    throw Error(
        "{}: a model without a trained head; train one --from it, or get its vectors with 'heed embed'",
        checkpoint.source());
  }
  if (find_task(task) == nullptr) {
    throw Error("{}: this release does not know the task '{}'", checkpoint.source(), task);
  }
  throw Error("{}: a {}, not a {}", checkpoint.source(), task, wanted);
}

}  // namespace detail
}  // namespace heed::tasks
