#pragma once

#include <algorithm>
#include <chrono>
#include <heed/core/threads.hpp>
#include <numeric>
#include <queue>

namespace heed::cli {

inline double seconds_of(const auto& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// Estimates what more cores would gain. Every loop is cut up as for so many threads, and timed piece by
/// piece on one; each core then takes the next piece as it comes free. Shared caches and the memory's
/// bandwidth are left out.
class SimulatedCores {
 public:
  explicit SimulatedCores(int cores) : cores_(cores) {}

  /// Does `work` twice: on one thread, and as for all.
  void add(const auto& work) {
    set_threads(1);
    on_one_ += seconds_of(work);
    set_threads(cores_);
    const heed::detail::LoopObserver observer(
        [this](const std::vector<double>& pieces) { add_loop(pieces); });
    serial_ += seconds_of(work);
  }

  double gain() const { return on_one_ / (serial_ + in_loops_); }
  /// Of the work, what lies outside any loop of several pieces.
  double serial_share() const { return serial_ / on_one_; }

 private:
  static constexpr double hand_over = 3e-6;  // assumed, for starting the cores on a loop and meeting after it

  void add_loop(const std::vector<double>& pieces) {
    if (pieces.size() < 2) return;
    const double own = seconds_of([&] {
      std::priority_queue free_at(std::greater<>(), std::vector<double>(cores_, 0));
      double last = 0;
      for (const double piece : pieces) {
        const double end = free_at.top() + piece;
        free_at.pop();
        free_at.push(end);
        last = std::max(last, end);
      }
      in_loops_ += last + hand_over;
    });
    serial_ -= std::accumulate(pieces.begin(), pieces.end(), own);
  }

  int cores_;
  double on_one_ = 0;
  double serial_ = 0;
  double in_loops_ = 0;
};

}  // namespace heed::cli
