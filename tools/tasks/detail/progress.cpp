#include <heed/core/detail/json_text.hpp>
#include <heed/core/host.hpp>
#include <heed/tasks/detail/progress.hpp>

namespace heed::tasks::detail {

void note(const TrainOptions& options, const std::string& line) {
  if (options.verbose && this_rank() == 0)
    heed::detail::write_progress(heed::detail::message_line(line, options.json_progress));
}

}  // namespace heed::tasks::detail
