#pragma once

#include <string>

namespace heed {

/// What this process computes with.
struct Runtime {
  std::string version;  // Heed's
  std::string blis_version;
  std::string blis_kernels;   // like "zen3"
  std::string vector_target;  // like "AVX2"
  int threads = 0;
  /// The instructions for each, or "emulated" where the CPU has none and float32 is faster.
  std::string int8_kernel{};
  std::string bf16_kernel{};
  std::string int16_kernel{};
};

Runtime runtime();

/// The GFLOP/s of nothing but multiply-adds on all threads, which no product can exceed. Takes half a second.
double measure_peak_gflops();

}  // namespace heed
