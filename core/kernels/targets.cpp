#include <heed/core/kernels/highway.hpp>
//
#include <hwy/targets.h>

#include <heed/core/error.hpp>
#include <heed/core/kernels/targets.hpp>

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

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

const DotInstructions& dot_instructions() {
  static const DotInstructions found = [] {
    DotInstructions has;
#if defined(__x86_64__)
    unsigned a = 0, b = 0, c = 0, d = 0;
    if (__builtin_cpu_is("amd") && __get_cpuid(1, &a, &b, &c, &d) != 0)
      has.is_zen3_or_later = ((a >> 8U) & 0xFU) + ((a >> 20U) & 0xFFU) >= 0x19;  // the family
    if (__get_cpuid_count(7, 0, &a, &b, &c, &d) == 0) return has;
    has.avx512_vnni = (c & bit_AVX512VNNI) != 0;
    if (a == 0 || __get_cpuid_count(7, 1, &a, &b, &c, &d) == 0) return has;
    has.avx512_bf16 = (a & bit_AVX512BF16) != 0;
    has.avx_vnni = (a & bit_AVXVNNI) != 0;
#elif defined(__aarch64__)
    has.arm_dot = (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
#endif
    return has;
  }();
  return found;
}

}  // namespace heed::kernels
