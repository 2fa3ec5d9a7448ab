#pragma once

#include <functional>
#include <heed/optim/detail/status_line.hpp>
#include <string>

namespace heed::optim::detail {

/// Work between or around training steps that may take long, such as scoring or calibrating.
///
///     LongPhase phase("calibrating", rows, verbose);
///     for (const Chunk& chunk : chunks) {
///       work_on(chunk);
///       phase.advance(chunk.rows);
///     }
///
/// Once it has lasted two seconds, rank 0 shows its progress on standard error.
class LongPhase {
 public:
  /// `total` may be an upper bound.
  LongPhase(std::string name, Index total, bool verbose);

  /// Call it several times a second, from the thread that called `train`, and not inside a parallel_for.
  ///
  /// Inside a `dev_score` or a `finalise`, a signal makes it throw. The loop then saves the run, and a
  /// resumed run calls the callback again from its start. So until then the callback must not change the
  /// weights or the optimiser. Ranks stop at different points, so it must not communicate with other ranks
  /// either.
  void advance(Index count = 1);

 private:
  std::string name_;
  Index total_;
  Index done_ = 0;
  bool has_printed_ = false;
  StatusLine status_;
  Stopwatch since_start_;
};

/// Calls `callback`, which a LongPhase inside it may cancel after a signal. Returns whether it ran to its
/// end.
bool run_until_signal(const std::function<void()>& callback);

}  // namespace heed::optim::detail
