#pragma once

#include <heed/optim/detail/stopwatch.hpp>
#include <heed/optim/train.hpp>
#include <string>

namespace heed::optim::detail {

/// Tells standard error how a run is going.
class Reporter {
 public:
  Reporter(Progress progress, Index epochs, Index steps);
  /// Wipes the bar, so that what is printed next starts on a clean line.
  ~Reporter();
  Reporter(const Reporter&) = delete;
  Reporter& operator=(const Reporter&) = delete;

  /// At the start: how many ranks and threads there are, if a launcher has started several.
  void describe_ranks();
  /// After each step, with its number and its epoch's (both from 1), its tokens and its time.
  void stepped(Index step, Index epoch, double loss, Index tokens, double seconds);
  /// After each new row.
  void evaluated(const History& history);
  void say(const std::string& line);
  void wipe();

 private:
  std::string position() const;
  std::string pace() const;
  void draw_bar(const std::string& text);

  bool quiet_;
  bool bar_;
  bool bar_shown_ = false;
  Index epochs_;
  Index steps_;
  Index epoch_ = 0;
  Index step_ = 0;

  Index own_steps_ = 0;  // these three leave out what came before a resume
  double tokens_ = 0;
  double step_seconds_ = 0;
  Stopwatch since_start_;
  Stopwatch since_output_;
};

}  // namespace heed::optim::detail
