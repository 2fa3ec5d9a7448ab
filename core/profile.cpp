#include <algorithm>
#include <heed/core/profile.hpp>
#include <utility>

namespace heed {
namespace {
thread_local Profile* active_profile = nullptr;
}

Profile::Profile() : last_(std::chrono::steady_clock::now()), outer_(std::exchange(active_profile, this)) {}

Profile::~Profile() {
  active_profile = outer_;
}

std::vector<Profile::Entry> Profile::entries() const {
  auto sorted = entries_;
  std::ranges::sort(sorted, std::greater{},
                    [](const Entry& entry) { return entry.forward_seconds + entry.backward_seconds; });
  return sorted;
}

void Profile::charge(std::string_view op, bool backward) {
  if (active_profile == nullptr) return;
  auto& entries = active_profile->entries_;
  auto entry = std::ranges::find(entries, op, &Entry::op);
  if (entry == entries.end()) entry = entries.insert(entry, {.op = std::string(op)});
  const auto now = std::chrono::steady_clock::now();
  const std::chrono::duration<double> elapsed = now - std::exchange(active_profile->last_, now);
  (backward ? entry->backward_seconds : entry->forward_seconds) += elapsed.count();
  if (!backward) ++entry->calls;
}

}  // namespace heed
