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
  if (task == "encoder") {
    throw Error("{}: a BERT without a trained head, so not a {}; train one --from it", checkpoint.source(),
                wanted);
  }
  if (std::ranges::count(task_names, task) == 0) {
    throw Error("{}: this release does not know the task '{}'", checkpoint.source(), task);
  }
  throw Error("{}: a {}, not a {}", checkpoint.source(), task, wanted);
}

}  // namespace heed::tasks::detail
