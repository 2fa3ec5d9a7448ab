#include <algorithm>
#include <heed/core/error.hpp>
#include <heed/tasks/detail/task_names.hpp>

namespace heed::tasks::detail {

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
        "{}: an encoder without a trained head; train one --from it, or get its vectors with 'heed embed'",
        checkpoint.source());
  }
  if (std::ranges::count(task_names, task) == 0) {
    throw Error("{}: this release does not know the task '{}'", checkpoint.source(), task);
  }
  const auto noun = [](std::string_view name) {
    return name == multi_label_task ? "multi-label classifier" : name;
  };
  throw Error("{}: a {}, not a {}", checkpoint.source(), noun(task), noun(wanted));
}

}  // namespace heed::tasks::detail
