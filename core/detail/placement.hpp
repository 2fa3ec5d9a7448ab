#pragma once

#include <optional>
#include <string>

// Where this process runs: its rank, and the CPUs that it may use.
namespace heed::detail {

/// Where a launcher has placed this process. The default is a process on its own.
struct Placement {
  int rank = 0;
  int ranks = 1;
  int processes_on_machine = 1;  // ranks, or tasks that have nothing to do with each other
  int cpus_on_machine = 0;       // that they share; 0 if the launcher does not say
  bool is_srun_task = false;     // one of several that run on their own
};

/// From the environment. MPI does not start for this.
Placement read_placement();
/// The same, read once.
const Placement& placement();

/// The CPUs, rounded up, that this process's control group and its ancestors allow (cgroup v1 or v2).
/// `root` is put before /proc and /sys.
std::optional<int> container_cpu_limit(const std::string& root = "");

/// How many CPUs this process may run on, within its container's limit.
int own_cpus();
/// The CPUs of the launcher, divided among the ranks on this machine; at least 1. A rank that the launcher
/// has bound to a core may have fewer, and one that is unbound has more.
int cpus_for_each_rank();

}  // namespace heed::detail
