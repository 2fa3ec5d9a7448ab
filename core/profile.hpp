#pragma once

#include <chrono>
#include <heed/core/shape.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace heed {

/// While one exists, its thread's time is charged to ops: each is charged the time since the one before
/// ended.
class Profile {
 public:
  struct Entry {
    std::string op;
    Index calls = 0;  // forward
    double forward_seconds = 0;
    double backward_seconds = 0;
  };

  Profile();
  ~Profile();
  Profile(const Profile&) = delete;
  Profile& operator=(const Profile&) = delete;

  /// Costliest first.
  std::vector<Entry> entries() const;
  /// Charges the time since the last charge to `op`, if this thread has a profile. Ops and optimisers call
  /// it.
  static void charge(std::string_view op, bool backward = false);

 private:
  std::vector<Entry> entries_;
  std::chrono::steady_clock::time_point last_;
  Profile* outer_;
};

}  // namespace heed
