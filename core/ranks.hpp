#pragma once

// A launcher such as `mpirun -n 4` starts a program several times, and optim::train shares its work among
// these ranks (docs/distributed.md). Both functions only read what the launcher has put in the environment.
namespace heed {

/// This process's number, from 0. Rank 0 is the one to print and to write files.
int this_rank();
/// How many processes the launcher started; 1 without a launcher.
int rank_count();

}  // namespace heed
