#pragma once

#include <optional>
#include <string>

namespace heed::detail {

/// The CPUs, rounded up, that this process's control group and its ancestors allow (cgroup v1 or v2).
/// `root` is put before /proc and /sys.
std::optional<int> container_cpu_limit(const std::string& root = "");

}  // namespace heed::detail
