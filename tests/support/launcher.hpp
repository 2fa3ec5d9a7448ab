#pragma once

#include <heed/core/error.hpp>
#include <string>

namespace heed::test {

/// What to put before a shell command to run it as so many ranks. Shared memory and loopback only; as root
/// too, and with more ranks than cores. Open MPI leaks at exit. These options suit its versions 4 and 5.
inline std::string launcher(int ranks) {
  if (ranks == 1) return "";
  return fmt::format(
      "env -u OMP_NUM_THREADS ASAN_OPTIONS=detect_leaks=0 OMPI_MCA_oob_tcp_if_include=lo "
      "OMPI_MCA_if_base_retain_loopback=1 OMPI_MCA_odls_base_sigkill_timeout=0 timeout 120 '{0}' -n {1} "
      "--allow-run-as-root "
      "--oversubscribe --bind-to none --host localhost:{1} --mca plm_rsh_agent false --mca pml ob1 "
      "--mca btl self,vader --mca btl_vader_single_copy_mechanism none ",
      HEED_MPIEXEC, ranks);
}

}  // namespace heed::test
