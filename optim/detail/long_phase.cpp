#include <algorithm>
#include <heed/core/host.hpp>
#include <heed/core/ranks.hpp>
#include <heed/optim/detail/long_phase.hpp>
#include <heed/optim/detail/signals.hpp>
#include <utility>

namespace heed::optim::detail {
namespace {

constexpr double silent_seconds = 2;

/// Not a std::exception, so that a callback's own handlers let it through.
struct Cancelled {};

thread_local int interruptible_depth = 0;

struct InterruptibleScope {
  InterruptibleScope() { ++interruptible_depth; }
  ~InterruptibleScope() { --interruptible_depth; }
  InterruptibleScope(const InterruptibleScope&) = delete;
  InterruptibleScope& operator=(const InterruptibleScope&) = delete;
};

}  // namespace

LongPhase::LongPhase(std::string name, Index total, bool verbose)
    : name_(std::move(name)),
      total_(std::max<Index>(total, 1)),
      status_(verbose && this_rank() == 0 ? Progress::automatic : Progress::quiet) {}

void LongPhase::advance(Index count) {
  if (interruptible_depth > 0 && SignalCatcher::caught() != 0) throw Cancelled{};
  heed::detail::poll_host();
  done_ = std::min(done_ + count, total_);
  const double seconds = since_start_.seconds();
  if (seconds < silent_seconds || done_ == total_ || (has_printed_ && !status_.is_due())) return;
  has_printed_ = true;

  const double left =
      seconds * static_cast<double>(total_ - done_) / static_cast<double>(std::max<Index>(done_, 1));
  status_.show(done_, total_, fmt::format("{}  {} left", name_, clock_time(left)),
               fmt::format("{}  {}%  {} left", name_, 100 * done_ / total_, clock_time(left)));
}

bool run_until_signal(const std::function<void()>& callback) {
  const InterruptibleScope scope;
  try {
    callback();
  } catch (const Cancelled&) {
    return false;
  }
  return true;
}

}  // namespace heed::optim::detail
