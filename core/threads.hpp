#pragma once

#include <functional>
#include <heed/core/shape.hpp>
#include <vector>

namespace heed {

/// How many threads ops use. By default OMP_NUM_THREADS, else the CPUs that affinity and the container allow,
/// divided among the ranks on this machine.
int threads();
/// Results do not depend on the count. 0 restores the default. Throws when negative or above 1,024.
void set_threads(int count);

namespace detail {
using RangeBody = void (*)(const void* body, Index begin, Index end);
void run_pieces(Index count, Index grain, RangeBody call, const void* body);
/// For estimating the gain from more cores. While one exists, the loops of its thread run on that thread
/// alone, and report how many seconds each piece took.
struct LoopObserver {
  using Visit = std::function<void(const std::vector<double>& seconds)>;
  explicit LoopObserver(Visit visit);
  ~LoopObserver();
  LoopObserver(const LoopObserver&) = delete;
  LoopObserver& operator=(const LoopObserver&) = delete;

  Visit visit;
};
/// Whether this thread is in the body of a parallel_for.
bool is_in_parallel_for();
}  // namespace detail

/// Calls `body(begin, end)` for [0, grain), [grain, 2·grain), ... up to `count`, on any thread, with
/// denormals flushed. The pieces do not depend on the number of threads, so neither does a sum made piece by
/// piece. A nested call runs on its caller's thread. An exception from `body` reaches the caller.
template <class Body>
void parallel_for(Index count, Index grain, const Body& body) {
  const auto call = [](const void* erased, Index begin, Index end) {
    (*static_cast<const Body*>(erased))(begin, end);
  };
  detail::run_pieces(count, grain, call, &body);
}

}  // namespace heed
