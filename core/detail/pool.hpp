#pragma once

#include <heed/core/shape.hpp>

namespace heed::detail {

/// 64-byte aligned floats from a pool of size classes. Freed buffers are cached for reuse, up to a cap.
class Buffer {
 public:
  /// The values are not set. Throws if the system has no memory for them.
  explicit Buffer(Index floats);
  ~Buffer();
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  float* data() const { return data_; }

 private:
  int size_class_;
  float* data_;
};

/// The calling thread's scratch memory, valid until its next call. A buffer from the pool has often just been
/// written by another core, whose cache lines would all have to move.
float* thread_scratch(Index floats);

struct PoolStatistics {
  Index live_bytes = 0;
  Index peak_live_bytes = 0;
  Index cached_bytes = 0;
  Index system_allocations = 0;
};

PoolStatistics pool_statistics();
/// Frees the cache and starts the peak afresh.
void trim_pool();

}  // namespace heed::detail
