#pragma once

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

}  // namespace heed::detail
