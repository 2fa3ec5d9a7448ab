#pragma once

#include <span>
#include <string>
#include <string_view>

namespace heed::detail {

bool file_exists(const std::string& file);

enum class LockResult { locked, busy, unlinked };
/// Takes LOCK_SH or LOCK_EX on an open file without waiting. Without support for locks, it says `locked`.
LockResult try_lock(int descriptor, int mode);

/// Replaces a file all at once: the bytes go to a temporary file beside it, which takes its name on commit
/// and is removed otherwise. Errors give the cause only.
class AtomicFile {
 public:
  /// Also clears away the temporary files of `file` that killed writers left.
  explicit AtomicFile(const std::string& file);
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  void write(std::string_view bytes, std::size_t offset = 0) const;
  /// What has not been written reads as zeros.
  void read(std::span<char> bytes, std::size_t offset) const;
  void resize(std::size_t size) const;
  /// Returns when both the bytes and the name are on the disk.
  void commit();

 private:
  std::string target_;
  std::string temporary_;  // empty once committed
  int descriptor_ = -1;
};

}  // namespace heed::detail
