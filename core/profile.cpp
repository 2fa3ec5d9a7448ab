#include <algorithm>
#include <heed/core/error.hpp>
#include <heed/core/profile.hpp>
#include <utility>

namespace heed {
namespace {
thread_local Profile* active_profile = nullptr;
}

Profile::Profile() : outer_(std::exchange(active_profile, this)) {}

Profile::~Profile() {
  active_profile = outer_;
}

std::string Profile::table(Index steps) const {
  const auto count = static_cast<double>(steps);
  const double seconds = std::chrono::duration<double>(last_ - start_).count();
  std::string text = fmt::format("{:<16}{:>8}{:>14}{:>14}{:>8}\n", "op, each step", "calls", "forward ms",
                                 "backward ms", "share");
  for (const auto& [op, calls, forward, backward] : detail::op_times(*this)) {
    text +=
        fmt::format("{:<16}{:>8.0f}{:>14.3f}{:>14.3f}{:>7.1f}%\n", op, static_cast<double>(calls) / count,
                    1000 * forward / count, 1000 * backward / count, 100 * (forward + backward) / seconds);
  }
  return text;
}

std::vector<detail::OpTime> detail::op_times(const Profile& profile) {
  auto sorted = profile.times_;
  std::ranges::sort(sorted, std::greater{},
                    [](const OpTime& entry) { return entry.forward_seconds + entry.backward_seconds; });
  return sorted;
}

void detail::charge_time(std::string_view op, bool backward) {
  if (active_profile == nullptr) return;
  auto& entries = active_profile->times_;
  auto entry = std::ranges::find(entries, op, &OpTime::op);
  if (entry == entries.end()) entry = entries.insert(entry, {.op = std::string(op)});
  const auto now = std::chrono::steady_clock::now();
  const std::chrono::duration<double> elapsed = now - std::exchange(active_profile->last_, now);
  (backward ? entry->backward_seconds : entry->forward_seconds) += elapsed.count();
  if (!backward) ++entry->calls;
}

}  // namespace heed
