#include <array>
#include <boost/test/unit_test.hpp>
#include <cstdlib>
#include <heed/core/detail/placement.hpp>
#include <map>
#include <string>

BOOST_AUTO_TEST_SUITE(launchers)

using Variables = std::map<std::string, std::string>;
using Found = std::array<int, 4>;  // rank, ranks, processes on the machine, their CPUs

Found placement_with(Variables variables, Variables more = {}) {
  variables.merge(more);
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  const heed::detail::Placement found = heed::detail::read_placement();
  for (const auto& [name, value] : variables) unsetenv(name.c_str());
  return {found.rank, found.ranks, found.processes_on_machine, found.cpus_on_machine};
}

BOOST_AUTO_TEST_CASE(mpirun_starts_ranks) {
  BOOST_TEST(placement_with({{"OMPI_COMM_WORLD_RANK", "5"},
                             {"OMPI_COMM_WORLD_SIZE", "8"},
                             {"OMPI_COMM_WORLD_LOCAL_SIZE", "4"},
                             {"SLURM_STEP_TASKS_PER_NODE", "1(x2)"}}) == (Found{5, 8, 4, 0}));
  BOOST_TEST(placement_with({{"PMI_RANK", "1"}, {"PMI_SIZE", "4"}, {"MPI_LOCALNRANKS", "2"}}) ==
             (Found{1, 4, 2, 0}));
}

BOOST_AUTO_TEST_CASE(the_tasks_of_srun_share_a_node_but_are_no_job_unless_told) {
  for (Variables task : {Variables{{"PMI_RANK", "9"}, {"PMI_SIZE", "14"}}, Variables{{"PMIX_RANK", "9"}}}) {
    task.insert({{"SLURM_STEP_NUM_TASKS", "14"},
                 {"SLURM_STEP_TASKS_PER_NODE", "4(x3),2"},
                 {"SLURM_CPUS_ON_NODE", "16"}});
    BOOST_TEST(placement_with(task, {{"SLURM_NODEID", "2"}}) == (Found{0, 1, 4, 16}));
    BOOST_TEST(placement_with(task, {{"SLURM_NODEID", "3"}}) == (Found{0, 1, 2, 16}));
    BOOST_TEST(placement_with(task, {{"SLURM_NODEID", "2"}, {"HEED_MPI_JOB", "1"}}) == (Found{9, 14, 4, 16}));
  }
}

BOOST_AUTO_TEST_SUITE_END()
