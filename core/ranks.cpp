#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <heed/core/detail/launcher.hpp>
#include <heed/core/ranks.hpp>

namespace heed {
namespace {

/// -1 if the variable holds no number.
int number_in_environment(const char* name) {
  int number = -1;
  if (const char* text = std::getenv(name)) std::from_chars(text, text + std::strlen(text), number);
  return number;
}

detail::Placement read_placement() {
  struct Variables {
    const char *rank, *ranks, *ranks_on_machine;
  };
  // Slurm's own SLURM_PROCID is not among them: plain `srun` also starts tasks that are strangers.
  constexpr std::array<Variables, 3> launchers{{
      {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE"},  // Open MPI
      {"PMI_RANK", "PMI_SIZE", "MPI_LOCALNRANKS"},                     // MPICH, srun --mpi=pmi2
      {"PMIX_RANK", "SLURM_STEP_NUM_TASKS", "SLURM_NTASKS_PER_NODE"},  // srun --mpi=pmix
  }};
  for (const Variables& names : launchers) {
    const int rank = number_in_environment(names.rank);
    const int ranks = number_in_environment(names.ranks);
    if (rank < 0 || rank >= ranks) continue;
    return {rank, ranks, std::clamp(number_in_environment(names.ranks_on_machine), 1, ranks)};
  }
  return {};
}

}  // namespace

const detail::Placement& detail::placement() {
  static const Placement found = read_placement();
  return found;
}

int this_rank() {
  return detail::placement().rank;
}

int rank_count() {
  return detail::placement().ranks;
}

}  // namespace heed
