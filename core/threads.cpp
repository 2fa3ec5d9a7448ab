#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <exception>
#include <heed/core/detail/placement.hpp>
#include <heed/core/detail/team.hpp>
#include <heed/core/error.hpp>
#include <heed/core/host.hpp>
#include <heed/core/threads.hpp>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace heed {
namespace {

constexpr int max_threads = 1024;
std::atomic<int> chosen_threads = 0;
thread_local const detail::LoopObserver* loop_observer = nullptr;

/// The kind of loop whose body this thread is in. Only a loop inside serial ones may still use the team.
enum class Nesting { none, serial, parallel };
thread_local Nesting nesting = Nesting::none;

int default_threads() {
  // OpenMP read this when it was loaded, and a program may have set it since.
  if (const char* asked = std::getenv("OMP_NUM_THREADS"); asked != nullptr) {
    if (const long count = std::strtol(asked, nullptr, 10); count > 0)
      return static_cast<int>(std::min<long>(count, max_threads));
  }
  return std::min({detail::own_cpus(), detail::cpus_for_each_rank(), max_threads});
}

/// Held while a thread runs the pieces of a loop. It flushes denormals: Adam's moments decay into that range,
/// where arithmetic can be a hundred times slower. The caller's floating-point mode comes back at the end.
class LoopScope {
 public:
  explicit LoopScope(Nesting kind) {
    nesting = std::max(outer_, kind);
    write(saved_mode_ | flush_bits);
  }
  ~LoopScope() {
    nesting = outer_;
    write(saved_mode_);
  }
  LoopScope(const LoopScope&) = delete;
  LoopScope& operator=(const LoopScope&) = delete;

 private:
#if defined(__x86_64__)
  static constexpr std::uint64_t flush_bits = 0x8040;  // flush-to-zero, denormals-are-zero
  static std::uint64_t read() { return _mm_getcsr(); }
  static void write(std::uint64_t mode) { _mm_setcsr(static_cast<unsigned>(mode)); }
#elif defined(__aarch64__)
  static constexpr std::uint64_t flush_bits = 1U << 24U;
  static std::uint64_t read() {
    std::uint64_t mode = 0;
    asm volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
  }
  static void write(std::uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode)); }
#else
  static constexpr std::uint64_t flush_bits = 0;
  static std::uint64_t read() { return 0; }
  static void write(std::uint64_t /*mode*/) {}
#endif
  std::uint64_t saved_mode_ = read();
  Nesting outer_ = nesting;
};

template <class Work>
std::vector<double> time_pieces(Index count, const Work& work) {
  const LoopScope scope(Nesting::parallel);
  std::vector<double> seconds(count);
  for (Index piece = 0; piece < count; ++piece) {
    const auto start = std::chrono::steady_clock::now();
    work(piece);
    seconds[piece] = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  return seconds;
}

/// The pieces of one parallel_for, in one range per thread. A thread starts on its own range, so that from op
/// to op it gets the rows in its cache. It then steals from the others, so a slow thread delays nobody.
template <class Work>
class Pieces final : public detail::SharedWork {
 public:
  Pieces(Index count, int ranges, const Work& work) : work_(work), ranges_(std::min(ranges, max_ranges)) {
    for (int range = 0; range < ranges_; ++range) {
      cursors_[range].next = count * range / ranges_;
      cursors_[range].end = count * (range + 1) / ranges_;
    }
  }

  void take_part(int thread) noexcept override {
    const LoopScope scope(Nesting::parallel);
    try {
      work_through(thread);
    } catch (...) {
      if (!has_failed_.exchange(true)) failure_ = std::current_exception();
    }
  }

  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  void work_through(int thread) {
    for (int turn = 0; turn < ranges_; ++turn) {
      Cursor& cursor = cursors_[(thread + turn) % ranges_];
      while (std::atomic_ref(cursor.next).load(std::memory_order_relaxed) < cursor.end) {
        const Index piece = std::atomic_ref(cursor.next).fetch_add(1, std::memory_order_relaxed);
        if (piece < cursor.end) work_(piece);
      }
    }
  }

  static constexpr int max_ranges = 64;
  struct alignas(64) Cursor {
    Index next;
    Index end;
  };

  const Work& work_;
  int ranges_;
  std::atomic<bool> has_failed_ = false;
  std::exception_ptr failure_;
  Cursor cursors_[max_ranges];
};

}  // namespace

int threads() {
  if (const detail::Host* host = detail::Host::current(); host != nullptr && host->threads > 0)
    return std::min(host->threads, max_threads);
  static const int fallback = default_threads();
  const int chosen = chosen_threads.load(std::memory_order_relaxed);
  return chosen > 0 ? chosen : fallback;
}

void set_threads(int count) {
  if (count < 0 || count > max_threads) throw Error("threads: {} is not from 0 to {}", count, max_threads);
  chosen_threads = count;
}

detail::LoopObserver::LoopObserver(Visit visit) : visit(std::move(visit)) {
  loop_observer = this;
}

detail::LoopObserver::~LoopObserver() {
  loop_observer = nullptr;
}

bool detail::is_in_parallel_for() {
  return nesting != Nesting::none;
}

void detail::run_pieces(Index count, Index grain, RangeBody call, const void* body) {
  if (grain < 1) throw Error("parallel_for: the grain must be positive, not {}", grain);
  if (count <= 0) return;
  const Index piece_count = ((count - 1) / grain) + 1;
  const auto work = [&](Index piece) { call(body, piece * grain, std::min(count, (piece + 1) * grain)); };
  const int team = threads();

  if (loop_observer != nullptr && nesting == Nesting::none)
    return loop_observer->visit(time_pieces(piece_count, work));
  if (piece_count == 1 || team == 1 || nesting == Nesting::parallel) {
    const LoopScope scope(Nesting::serial);
    for (Index piece = 0; piece < piece_count; ++piece) work(piece);
    return;
  }

  Pieces pieces(piece_count, team, work);
  work_with_team(team, pieces);
  pieces.rethrow_failure();
}

}  // namespace heed
