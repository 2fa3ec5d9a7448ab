#pragma once

namespace heed::detail {

/// Where a launcher has placed this process. The default is a process on its own.
struct Placement {
  int rank = 0;
  int ranks = 1;
  int ranks_on_machine = 1;
};

/// From the environment, read once. MPI does not start for this.
const Placement& placement();

}  // namespace heed::detail
