#pragma once

#include <heed/optim/detail/status_line.hpp>

namespace heed::optim::detail {

/// Tells standard error how a run is going.
class Reporter : public StatusLine {
 public:
  Reporter(Progress progress, Index epochs, Index steps)
      : StatusLine(progress), epochs_(epochs), steps_(steps), is_json_(progress == Progress::json) {}

  void message(const std::string& text);

  /// At the start: how many ranks and threads there are, if a launcher has started several.
  void describe_ranks();
  /// After each step, with its epoch (from 1), the mean loss since the last row, its tokens and its time.
  void stepped(const Step& step, Index epoch, double loss, Index tokens, double seconds);
  /// After each new row.
  void evaluated(const History& history);

 private:
  std::string position(Index epoch, Index step) const;
  std::string pace(Index step) const;

  Index epochs_;
  Index steps_;
  bool is_json_;

  Index own_steps_ = 0;  // these three leave out what came before a resume
  double tokens_ = 0;
  double step_seconds_ = 0;
  Stopwatch since_start_;
};

}  // namespace heed::optim::detail
