#include <algorithm>
#include "../arguments/options.hpp"

namespace heed::cli {
namespace {

/// The training flags, without those that apply only to tasks that cannot be audited.
Flags auditing_flags(Options& given) {
  Flags flags = training_flags(given);
  std::erase_if(flags, [](const Flag& flag) {
    const Names takers = tasks_taking(flag.name, "audit");
    const Names auditors = tasks_taking("--folds", "audit");
    return !takers.empty() && std::ranges::find_first_of(takers, auditors) == takers.end();
  });
  return flags;
}

}  // namespace

Command audit_command(Options& given) {
  return {.name = "audit",
          .summary = "Cross-validate, and list the labels that are most likely wrong",
          .examples = {"heed audit TASK reviews.csv"},
          .flags = Flags{task_flag(given),
                         {"file", &given.request.data.file, "The labelled examples", "FILE", true},
                         target_flag(given),
                         number_flag("--folds", &given.whole_numbers["--folds"],
                                     "Models to train, each without a part of the file (default: 5)", 2, 100),
                         number_flag("--top", &given.whole_numbers["--top"],
                                     "Rows to list (default: 30, and in JSON all)", 1),
                         json_flag(given.request.json),
                         threads_flag(given.threads)} +
                   auditing_flags(given) + reading_flags(given),
          .run = [&](const Arguments& arguments) {
            const tasks::Request request = request_of(given);
            named_task(given, request, arguments).audit(request);
          }};
}

}  // namespace heed::cli
