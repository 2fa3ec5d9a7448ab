#pragma once

#include <string>

namespace heed {

/// What this process computes with.
struct Runtime {
  std::string version;  // Heed's
  std::string blis_version;
  std::string blis_kernels;   // like "zen3"
  std::string vector_target;  // like "AVX2"
  int threads;
};

Runtime runtime();

}  // namespace heed
