#pragma once

#include <string>

namespace heed::optim::detail {

/// Keeps a second run from writing to the same model while it exists. It locks the file MODEL.h5.heed-lock,
/// so the system lets go however the run ends.
class OutputLock {
 public:
  /// Throws if another run has `out`. Does nothing where the file cannot be made or locked.
  explicit OutputLock(const std::string& out);
  ~OutputLock();
  OutputLock(const OutputLock&) = delete;
  OutputLock& operator=(const OutputLock&) = delete;

 private:
  std::string path_;
  int descriptor_ = -1;
};

}  // namespace heed::optim::detail
