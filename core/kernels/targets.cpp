#include <heed/core/kernels/highway.hpp>
//
#include <hwy/targets.h>

#include <heed/core/error.hpp>
#include <heed/core/kernels/targets.hpp>

namespace heed::kernels {

std::vector<std::string> vector_targets() {
  std::vector<std::string> names;
  for (const auto target : hwy::SupportedAndGeneratedTargets()) names.emplace_back(hwy::TargetName(target));
  return names;
}

void use_vector_target(const std::string& name) {
  hwy::SetSupportedTargetsForTest(0);
  if (name.empty()) return;
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    if (name != hwy::TargetName(target)) continue;
    hwy::SetSupportedTargetsForTest(target);
    return;
  }
  throw Error("this CPU has no vector target {}", name);
}

}  // namespace heed::kernels
