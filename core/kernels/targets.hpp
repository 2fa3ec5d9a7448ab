#pragma once

#include <heed/core/shape.hpp>
#include <string>
#include <vector>

namespace heed::kernels {

/// The vector targets that were compiled and that this CPU has, best first.
std::vector<std::string> vector_targets();
/// Forces one of them, for tests; "" restores the best. No kernel may be running.
void use_vector_target(const std::string& name);

/// The low-precision instructions that this CPU has, beyond those of its vector targets.
struct DotInstructions {
  bool avx512_vnni = false;
  bool avx512_bf16 = false;
  bool avx_vnni = false;
  bool arm_dot = false;
  bool is_zen3_or_later = false;
};

const DotInstructions& dot_instructions();

/// Keeps the multiply-add units busy, to measure their peak. Returns the floating-point operations done.
Index run_multiply_adds(Index rounds);

}  // namespace heed::kernels
