#include <heed/core/detail/json_text.hpp>
#include <heed/tasks/detail/progress.hpp>

namespace heed::tasks::detail {

void note(const TrainOptions& options, const std::string& line) {
  if (options.verbose && this_rank() == 0)
    std::fputs(heed::detail::message_line(line, options.json_progress).c_str(), stderr);
}

}  // namespace heed::tasks::detail
