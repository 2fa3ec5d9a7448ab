#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <heed/core/detail/pool.hpp>
#include <heed/core/error.hpp>
#include <mutex>
#include <optional>
#include <utility>

namespace heed::detail {
namespace {

// Classes grow by quarters of a power of two: 256, 320, 384, 448, 512, 640, ... bytes.
constexpr int class_count = 4 * 52;
constexpr int classes_tried = 4;  // a request may take a buffer up to about twice its size
constexpr Index mapped_from = Index{64} << 10;
constexpr Index huge_page = Index{2} << 20;

#if defined(__SANITIZE_ADDRESS__)
constexpr bool sanitizing = true;
#elif defined(__has_feature)
constexpr bool sanitizing = __has_feature(address_sanitizer);
#else
constexpr bool sanitizing = false;
#endif

constexpr Index class_bytes(int size_class) {
  return Index{4 + (size_class % 4)} << (6 + (size_class / 4));
}

int class_of(Index bytes) {
  int size_class = std::max(0, 4 * (static_cast<int>(std::bit_width(static_cast<std::uint64_t>(bytes))) - 9));
  while (class_bytes(size_class) < bytes) ++size_class;
  return size_class;
}

void* aligned_bytes(Index bytes) {
  void* memory = nullptr;
  return posix_memalign(&memory, 64, bytes) == 0 ? memory : nullptr;
}

/// Large buffers are mapped, so that freeing one really returns its pages. Huge pages cover only the `wanted`
/// bytes, so that the unused rest of the size class takes no memory.
void* system_allocate(Index bytes, [[maybe_unused]] Index wanted) {
  if (bytes < mapped_from) return aligned_bytes(bytes);
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
#ifdef MADV_HUGEPAGE
  if (wanted >= huge_page) madvise(memory, wanted, MADV_HUGEPAGE);
#endif
  return memory;
}

void system_free(void* memory, Index bytes) {
  if (bytes < mapped_from) {
    std::free(memory);
  } else {
    munmap(memory, bytes);
  }
}

class Pool {
 public:
  /// May raise `size_class` to that of the buffer it gives. Null if the system refuses.
  void* take(int& size_class, Index wanted) {
    const std::scoped_lock lock(mutex_);
    for (int tried = size_class; tried < std::min(size_class + classes_tried, class_count); ++tried) {
      if (cached_[tried] != nullptr) return count_live(pop(size_class = tried), tried);
    }
    // Caps the pool's memory at a quarter above the peak in use, or a smaller fraction when that is large.
    const Index bytes = class_bytes(size_class);
    const Index peak = std::max(statistics_.peak_live_bytes, statistics_.live_bytes + bytes);
    evict(peak + std::min(peak / 4, (16 * huge_page) + (peak / 64)) + (8 * huge_page) -
          statistics_.live_bytes - bytes);
    void* memory = system_allocate(bytes, wanted);
    if (memory == nullptr) return nullptr;
    ++statistics_.system_allocations;
    return count_live(memory, size_class);
  }

  void give(void* memory, int size_class) {
    const std::scoped_lock lock(mutex_);
    *static_cast<void**>(memory) = std::exchange(cached_[size_class], memory);
    statistics_.live_bytes -= class_bytes(size_class);
    statistics_.cached_bytes += class_bytes(size_class);
  }

  PoolStatistics statistics() {
    const std::scoped_lock lock(mutex_);
    return statistics_;
  }

  void trim() {
    const std::scoped_lock lock(mutex_);
    evict(0);
    statistics_.peak_live_bytes = statistics_.live_bytes;
  }

  std::mutex& mutex() { return mutex_; }

 private:
  void* pop(int size_class) {
    statistics_.cached_bytes -= class_bytes(size_class);
    last_used_[size_class] = ++clock_;
    return std::exchange(cached_[size_class], *static_cast<void**>(cached_[size_class]));
  }

  void* count_live(void* memory, int size_class) {
    last_used_[size_class] = ++clock_;
    statistics_.live_bytes += class_bytes(size_class);
    statistics_.peak_live_bytes = std::max(statistics_.peak_live_bytes, statistics_.live_bytes);
    return memory;
  }

  void evict(Index bytes_kept) {
    while (statistics_.cached_bytes > bytes_kept) {
      int oldest = -1;
      for (int size_class = 0; size_class < class_count; ++size_class) {
        if (cached_[size_class] == nullptr) continue;
        if (oldest < 0 || last_used_[size_class] < last_used_[oldest]) oldest = size_class;
      }
      system_free(pop(oldest), class_bytes(oldest));
    }
  }

  std::mutex mutex_;
  std::array<void*, class_count> cached_{};  // lists linked through the buffers' first bytes
  std::array<Index, class_count> last_used_{};
  Index clock_ = 0;
  PoolStatistics statistics_;
};

/// Never destroyed: a static tensor may outlive any other static.
Pool& the_pool() {
  static Pool& pool = *new Pool;
  // A child must not inherit the lock from a thread that it does not have.
  constexpr auto unlock = [] { pool.mutex().unlock(); };
  [[maybe_unused]] static const int once = pthread_atfork([] { pool.mutex().lock(); }, unlock, unlock);
  return pool;
}

}  // namespace

// Under AddressSanitizer every buffer is a fresh allocation of its exact size, so that overruns show.
Buffer::Buffer(Index floats) : size_class_(class_of(floats * Index{sizeof(float)})) {
  const Index bytes = std::max<Index>(floats, 1) * Index{sizeof(float)};
  data_ = static_cast<float*>(sanitizing ? aligned_bytes(bytes) : the_pool().take(size_class_, bytes));
  if (data_ == nullptr) throw Error("out of memory: cannot allocate {} MiB for a tensor", bytes >> 20);
}

Buffer::~Buffer() {
  if (sanitizing) {
    std::free(data_);
  } else {
    the_pool().give(data_, size_class_);
  }
}

float* thread_scratch(Index floats) {
  thread_local std::optional<Buffer> buffer;
  thread_local Index capacity = 0;
  if (!buffer || floats > capacity || sanitizing) {
    buffer.emplace(floats);
    capacity = floats;
  }
  return buffer->data();
}

PoolStatistics pool_statistics() {
  return the_pool().statistics();
}

void trim_pool() {
  the_pool().trim();
}

}  // namespace heed::detail
