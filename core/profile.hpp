#pragma once

#include <chrono>
#include <heed/core/shape.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace heed {

class Profile;

namespace detail {
struct OpTime {
  std::string op;
  Index calls = 0;  // forward
  double forward_seconds = 0;
  double backward_seconds = 0;
};
/// Costliest first.
std::vector<OpTime> op_times(const Profile& profile);
/// Charges the time since the last charge to `op`, if this thread has a profile.
void charge_time(std::string_view op, bool backward = false);
}  // namespace detail

/// While one exists, it times the ops of its thread. Each is charged the time since the one before ended.
class Profile {
 public:
  Profile();
  ~Profile();
  Profile(const Profile&) = delete;
  Profile& operator=(const Profile&) = delete;

  /// The calls and milliseconds of each op, costliest first, divided by the number of `steps` that ran.
  std::string table(Index steps = 1) const;

 private:
  friend std::vector<detail::OpTime> detail::op_times(const Profile& profile);
  friend void detail::charge_time(std::string_view op, bool backward);

  std::vector<detail::OpTime> times_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::chrono::steady_clock::time_point last_ = start_;
  Profile* outer_;
};

}  // namespace heed
