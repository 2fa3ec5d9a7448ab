#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <heed/core/detail/placement.hpp>
#include <heed/core/ranks.hpp>
#include <string_view>

namespace heed {
namespace {

std::string_view text_in_environment(const char* name) {
  const char* text = std::getenv(name);
  return text == nullptr ? "" : text;
}

/// -1 if the text does not start with one.
int leading_number(std::string_view text) {
  int number = -1;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

int number_in_environment(const char* name) {
  return leading_number(text_in_environment(name));
}

/// Slurm lists the tasks on each node in turn, as in "4(x3),2" for three nodes of four and one of two.
int tasks_on_slurm_node() {
  std::string_view list = text_in_environment("SLURM_STEP_TASKS_PER_NODE");
  for (int node = number_in_environment("SLURM_NODEID"); !list.empty();) {
    const std::string_view entry = list.substr(0, list.find(','));
    const std::size_t times = entry.find('x');
    node -= times == std::string_view::npos ? 1 : std::max(leading_number(entry.substr(times + 1)), 1);
    if (node < 0) return std::max(leading_number(entry), 1);
    list.remove_prefix(std::min(entry.size() + 1, list.size()));
  }
  return 1;
}

}  // namespace

detail::Placement detail::read_placement() {
  Placement found;
  const auto is_rank = [&](const char* rank_variable, const char* size_variable) {
    const int rank = number_in_environment(rank_variable);
    const int ranks = number_in_environment(size_variable);
    if (rank < 0 || rank >= ranks) return false;
    found.rank = rank;
    found.ranks = ranks;
    return true;
  };
  const auto with_local_size = [&](const char* variable) {
    found.processes_on_machine = std::clamp(number_in_environment(variable), 1, found.ranks);
    return found;
  };
  // The mpirun of Open MPI, and that of MPICH and its relatives.
  if (is_rank("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"))
    return with_local_size("OMPI_COMM_WORLD_LOCAL_SIZE");
  if (number_in_environment("MPI_LOCALNRANKS") > 0 && is_rank("PMI_RANK", "PMI_SIZE"))
    return with_local_size("MPI_LOCALNRANKS");

  // srun sets the variables of PMI or PMIx for any program, so they do not show that its tasks are one job.
  if (number_in_environment("HEED_MPI_JOB") == 1 && !is_rank("PMI_RANK", "PMI_SIZE"))
    is_rank("PMIX_RANK", "SLURM_STEP_NUM_TASKS");
  found.is_srun_task = found.ranks == 1 && number_in_environment("SLURM_STEP_NUM_TASKS") > 1;
  found.processes_on_machine = tasks_on_slurm_node();
  if (found.processes_on_machine > 1)
    found.cpus_on_machine = std::max(number_in_environment("SLURM_CPUS_ON_NODE"), 0);
  return found;
}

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
