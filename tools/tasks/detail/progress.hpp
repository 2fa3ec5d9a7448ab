#pragma once

#include <functional>
#include <heed/core/detail/printable.hpp>
#include <heed/core/ranks.hpp>
#include <heed/core/shape.hpp>
#include <heed/tasks/detail/strings.hpp>
#include <heed/tasks/options.hpp>

namespace heed::tasks::detail {

/// A long computation calls this several times a second, with the amount done since the last call. It may
/// throw, to stop the work.
using OnProgress = std::function<void(Index done)>;

inline void no_progress(Index /*done*/) {}

/// Prints a line, on rank 0 of a verbose run.
void note(const TrainOptions& options, const std::string& line);

inline void warn(const TrainOptions& options, const std::string& line) {
  if (options.warn) return options.warn(line);
  note(options, "warning: " + line);
}

}  // namespace heed::tasks::detail
