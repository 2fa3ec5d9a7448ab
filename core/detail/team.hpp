#pragma once

namespace heed::detail {

/// Work that any number of threads may join at any time.
class SharedWork {
 public:
  /// Returns when nothing is left to take. `thread` is 0 for the thread that asked for help.
  virtual void take_part(int thread) noexcept = 0;

 protected:
  ~SharedWork() = default;
};

/// Does `work` on this thread, helped by whichever of `threads` − 1 others come in time. The process has one
/// team of helpers: while it serves another thread, this one works alone.
void work_with_team(int threads, SharedWork& work);

}  // namespace heed::detail
