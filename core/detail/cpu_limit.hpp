#pragma once

#include <optional>
#include <string>

namespace heed::detail {

/// The CPUs, rounded up, that this process's control group and its ancestors allow (cgroup v1 or v2).
/// `root` is put before /proc and /sys.
std::optional<int> container_cpu_limit(const std::string& root = "");

/// How many CPUs this process may run on, within its container's limit.
int own_cpus();
/// The CPUs of the launcher, divided among the ranks on this machine; at least 1. A rank that the launcher
/// has bound to a core may have fewer, and one that is unbound has more.
int cpus_for_each_rank();

}  // namespace heed::detail
