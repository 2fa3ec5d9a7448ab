#pragma once

#include <heed/optim/detail/stopwatch.hpp>
#include <heed/optim/train.hpp>
#include <string>

namespace heed::optim::detail {

/// Shows progress on standard error: a bar that is redrawn on a terminal, and lines elsewhere. Errors in
/// writing are ignored, since a broken log must not end a run.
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
