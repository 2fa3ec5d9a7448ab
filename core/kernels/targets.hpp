#pragma once

#include <string>
#include <vector>

namespace heed::kernels {

/// The vector targets that were compiled and that this CPU has, best first.
std::vector<std::string> vector_targets();
/// Forces one of them, for tests; "" restores the best. No kernel may be running.
void use_vector_target(const std::string& name);

}  // namespace heed::kernels
