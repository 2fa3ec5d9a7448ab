// OpenMP starts and pins the helper threads, but they stay in one long parallel region and use our own
// waiting. A region for each loop would end in a barrier, where all wait for any thread that another program
// has preempted: a time slice lost, thousands of times a second.
#include <execinfo.h>
#include <omp.h>
#include <pthread.h>
#include <strings.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <heed/core/detail/team.hpp>
#include <heed/core/error.hpp>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

namespace heed::detail {
namespace {

using namespace std::chrono_literals;
using TeamClock = std::chrono::steady_clock;

/// Spins until `holds()`, for longer than the typical gap between two loops. Returns whether it came to hold.
template <class Condition>
bool spin_until(const Condition& holds) {
  static const bool is_passive = [] {
    const char* policy = std::getenv("OMP_WAIT_POLICY");
    return policy != nullptr && strcasecmp(policy, "passive") == 0;
  }();
  if (is_passive || holds()) return holds();
  for (const auto stop = TeamClock::now() + 1ms; TeamClock::now() < stop;) {
    for (int i = 0; i < 64; ++i) {
      if (holds()) return true;
#if defined(__x86_64__)
      __builtin_ia32_pause();
#elif defined(__aarch64__)
      asm volatile("yield");
#endif
    }
  }
  return false;
}

/// Lets threads sleep until a condition on atomics holds. Notifying is nearly free while nobody sleeps.
class Notifier {
 public:
  template <class Condition>
  void sleep_until(const Condition& holds, std::optional<TeamClock::duration> timeout = {}) {
    std::unique_lock lock(mutex_);
    ++sleepers_;
    if (timeout) {
      notified_.wait_for(lock, *timeout, holds);
    } else {
      notified_.wait(lock, holds);
    }
    --sleepers_;
  }

  /// Call it after changing what a condition reads.
  void notify() {
    if (sleepers_ == 0) return;
    mutex_.lock();  // by then a sleeper that has read the old state is waiting
    mutex_.unlock();
    notified_.notify_all();
  }

 private:
  std::atomic<int> sleepers_ = 0;
  std::mutex mutex_;
  std::condition_variable notified_;
};

/// Detects that another program competes for this thread's core.
class ContentionMonitor {
 public:
  /// Calls `sleep`, without counting that time as lost to other programs.
  template <class Sleep>
  void exclude(const Sleep& sleep) {
    add_interval();
    sleep();
    start_ = read();
  }

  bool finds_core_shared() {
    if (awake_ + (TeamClock::now() - start_.time) < window) return false;
    add_interval();
    // A thread that mostly gave up its core by itself has lost the time to a disk, a lock or its user.
    const bool is_shared = preemptions_ > waits_ && 10 * running_ < 7 * awake_;
    awake_ = running_ = {};
    preemptions_ = waits_ = 0;
    return is_shared;
  }

 private:
  static constexpr auto window = 12ms;  // several of the scheduler's time slices

  struct Reading {
    TeamClock::time_point time;
    TeamClock::duration running;
    long preemptions;
    long waits;
  };

  static Reading read() {
    timespec cpu{};  // getrusage's times are only as fine as the timer's tick
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);
    rusage usage{};
    getrusage(RUSAGE_THREAD, &usage);
    return {TeamClock::now(), (cpu.tv_sec * 1s) + (cpu.tv_nsec * 1ns), usage.ru_nivcsw, usage.ru_nvcsw};
  }

  void add_interval() {
    const Reading before = std::exchange(start_, read());
    awake_ += start_.time - before.time;
    running_ += start_.running - before.running;
    preemptions_ += start_.preemptions - before.preemptions;
    waits_ += start_.waits - before.waits;
  }

  Reading start_ = read();
  TeamClock::duration awake_{};
  TeamClock::duration running_{};
  long preemptions_ = 0;
  long waits_ = 0;
};

/// How long a helper pauses when its core is contended. The pause grows while the contention lasts.
class Backoff {
 public:
  TeamClock::duration next() {
    const auto now = TeamClock::now();
    length_ = now - end_ < 100ms ? std::min(4 * length_, 640ms) : 10ms;
    end_ = now + length_;
    return length_;
  }

 private:
  std::chrono::milliseconds length_{};
  TeamClock::time_point end_{};
};

class Team {
 public:
  explicit Team(int size) : size_(size), host_([this] { open_region(); }) {
    // If OpenMP cannot start its threads it ends the process, and nothing of ours should be under way then.
    for_caller_.sleep_until([&] { return has_started_.load(); });
  }

  ~Team() {
    is_stopping_ = true;
    for_helpers_.notify();
    for_resting_.notify();
    host_.join();
  }

  int size() const { return size_; }

  /// Waits only for the helpers that have joined in.
  void run(SharedWork& work) {
    work_ = &work;
    ++loops_;
    for_helpers_.notify();
    work.take_part(0);
    work_ = nullptr;
    const auto all_have_left = [&] { return at_work_ == 0; };
    thread_local ContentionMonitor monitor;
    if (!spin_until(all_have_left)) monitor.exclude([&] { for_caller_.sleep_until(all_have_left); });
    // The caller cannot pause, so a helper does, and the system moves the caller to that core.
    if (monitor.finds_core_shared()) caller_needs_core_ = true;
  }

 private:
  /// The caller does the work of the region's thread 0, which only sleeps.
  void open_region() {
#pragma omp parallel num_threads(size_)
    if (const int thread = omp_get_thread_num(); thread > 0) {
      help(thread);
    } else {
      has_started_ = true;
      for_caller_.notify();
      for_resting_.sleep_until([&] { return is_stopping_.load(); });
    }
  }

  void help(int thread) {
    ContentionMonitor monitor;
    Backoff backoff;
    for (std::uint64_t seen = 0; !is_stopping_;) {
      const auto is_called = [&] { return loops_ != seen || is_stopping_; };
      if (!spin_until(is_called)) monitor.exclude([&] { for_helpers_.sleep_until(is_called); });
      seen = loops_;
      ++at_work_;  // before reading work_: the caller keeps it alive until this is 0
      if (SharedWork* work = work_) work->take_part(thread);
      if (--at_work_ == 0) for_caller_.notify();

      // On a contended core, a helper is preempted in the middle of pieces and slows the loop down.
      if (monitor.finds_core_shared() || (caller_needs_core_ && caller_needs_core_.exchange(false))) {
        monitor.exclude(
            [&] { for_resting_.sleep_until([&] { return is_stopping_.load(); }, backoff.next()); });
      }
    }
  }

  // What the helpers spin on and what the caller spins on have a cache line each.
  alignas(64) std::atomic<std::uint64_t> loops_ = 0;
  std::atomic<SharedWork*> work_ = nullptr;
  std::atomic<bool> is_stopping_ = false;
  std::atomic<bool> caller_needs_core_ = false;
  alignas(64) std::atomic<int> at_work_ = 0;
  alignas(64) std::atomic<bool> has_started_ = false;
  int size_;
  Notifier for_helpers_;
  Notifier for_resting_;
  Notifier for_caller_;
  std::thread host_;  // last, since it uses the rest at once
};

std::atomic<bool> team_is_taken = false;
Team* the_team = nullptr;  // belongs to the thread that has taken it

/// A forked child has none of its parent's threads. It forgets their team and starts its own, which OpenMP
/// allows since the region has a new host. At exit the helpers stop before their code is unloaded.
struct TeamLifetime {
  TeamLifetime() {
    // Makes glibc load its unwinder now. An exiting thread needs it, and aborts if memory has run out.
    void* frame = nullptr;
    backtrace(&frame, 1);
    pthread_atfork(nullptr, nullptr, [] {
      the_team = nullptr;
      team_is_taken = false;
    });
  }
  ~TeamLifetime() {
    if (!team_is_taken.exchange(true)) delete std::exchange(the_team, nullptr);
  }
  TeamLifetime(const TeamLifetime&) = delete;
  TeamLifetime& operator=(const TeamLifetime&) = delete;
};

}  // namespace

void work_with_team(int threads, SharedWork& work) {
  static const TeamLifetime lifetime;
  if (team_is_taken.exchange(true, std::memory_order_acquire)) return work.take_part(0);
  if (the_team == nullptr || the_team->size() != threads) {
    delete std::exchange(the_team, nullptr);
    try {
      the_team = new Team(threads);
    } catch (const std::exception& error) {
      team_is_taken = false;
      throw Error("cannot start {} threads, for lack of memory or by a limit on processes: {}", threads,
                  error.what());
    }
  }
  the_team->run(work);
  team_is_taken.store(false, std::memory_order_release);
}

}  // namespace heed::detail
