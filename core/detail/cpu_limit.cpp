#include <omp.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <fstream>
#include <heed/core/detail/placement.hpp>

namespace heed::detail {
namespace {

std::optional<int> quota_in(const std::string& folder) {
  double quota = 0;  // stays 0 for "max", and is -1 for no limit in v1
  double period = 0;
  if (std::ifstream v2(folder + "/cpu.max"); v2) {
    v2 >> quota >> period;
  } else {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>(std::min(std::ceil(quota / period), 1e6));
}

}  // namespace

std::optional<int> container_cpu_limit(const std::string& root) {
  std::optional<int> limit;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {  // number:controllers:path
    const auto first = line.find(':');
    const auto second = line.find(':', first + 1);
    if (second == std::string::npos) continue;
    const std::string controllers = line.substr(first + 1, second - first - 1);
    if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
    const std::string mount = root + (controllers.empty() ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu");
    for (std::string path = line.substr(second + 1);; path.resize(path.rfind('/'))) {
      if (const auto quota = quota_in(mount + path)) limit = std::min(limit.value_or(*quota), *quota);
      if (path.find('/') == std::string::npos) break;
    }
  }
  return limit;
}

int own_cpus() {
  return std::min(omp_get_num_procs(), container_cpu_limit().value_or(INT_MAX));
}

int cpus_for_each_rank() {
  cpu_set_t of_launcher{};
  const int count =
      sched_getaffinity(getppid(), sizeof of_launcher, &of_launcher) == 0 ? CPU_COUNT(&of_launcher) : 0;
  const int granted =
      placement().cpus_on_machine > 0 ? placement().cpus_on_machine : std::max(count, omp_get_num_procs());
  const int shared = std::min(granted, container_cpu_limit().value_or(INT_MAX));
  return std::max(shared / placement().processes_on_machine, 1);
}

}  // namespace heed::detail
