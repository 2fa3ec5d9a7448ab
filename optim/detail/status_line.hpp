#pragma once

#include <heed/optim/detail/stopwatch.hpp>
#include <heed/optim/train.hpp>
#include <string>

namespace heed::optim::detail {

/// Standard error as a place for progress: a bar that is drawn over on a terminal, and lines elsewhere.
/// A log that cannot be written is no reason to lose a run, so nothing here throws over that.
class StatusLine {
 public:
  explicit StatusLine(Progress progress);
  /// Wipes the bar, so that what is printed next starts on a clean line.
  ~StatusLine() { wipe(); }
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;

  /// Whether the last bar or line is old enough for the next.
  bool is_due() const;
  /// Draws a bar with its `caption` on a terminal, and elsewhere prints `line`.
  void show(Index done, Index total, const std::string& caption, const std::string& line);
  void say(const std::string& line);
  void wipe();

 private:
  bool quiet_;
  bool has_bar_;
  bool bar_shown_ = false;
  Stopwatch since_output_;
};

/// Like 1:05 or 2:01:05.
std::string clock_time(double seconds);

}  // namespace heed::optim::detail
