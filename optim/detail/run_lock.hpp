#pragma once

#include <string>

namespace heed::optim::detail {

/// Keeps a second run from writing to the same model while it exists. It locks the file MODEL.h5.heed-lock,
/// so the system lets go however the run ends.
class RunLock {
 public:
  /// Throws if another run has `out`. Does nothing where the file cannot be made or locked.
  explicit RunLock(const std::string& out);
  ~RunLock();
  RunLock(const RunLock&) = delete;
  RunLock& operator=(const RunLock&) = delete;

 private:
  std::string path_;
  int descriptor_ = -1;
};

}  // namespace heed::optim::detail
