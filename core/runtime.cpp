#include <algorithm>
#include <atomic>
#include <chrono>
#include <heed/core/kernels/gemm.hpp>
#include <heed/core/kernels/micro_kernel.hpp>
#include <heed/core/kernels/peak.hpp>
#include <heed/core/kernels/targets.hpp>
#include <heed/core/runtime.hpp>
#include <heed/core/threads.hpp>

namespace heed {

Runtime runtime() {
  return {.version = HEED_VERSION,
          .blis_version = kernels::blis_version(),
          .blis_kernels = kernels::blis_kernels(),
          .vector_target = kernels::vector_targets().front(),
          .threads = threads(),
          .int8_kernel = kernels::kernel_for(Precision::int8)->name,
          .bf16_kernel = kernels::kernel_for(Precision::bf16)->name,
          .int16_kernel = kernels::kernel_for(Precision::int16)->name};
}

double measure_peak_gflops() {
  using Clock = std::chrono::steady_clock;
  double best = 0;
  for (const auto stop = Clock::now() + std::chrono::milliseconds(500); Clock::now() < stop;) {
    std::atomic<Index> flops = 0;
    const auto start = Clock::now();
    parallel_for(threads(), 1,
                 [&](Index /*begin*/, Index /*end*/) { flops += kernels::multiply_add_idly(2'000'000); });
    best = std::max(best, static_cast<double>(flops) /
                              std::chrono::duration<double, std::nano>(Clock::now() - start).count());
  }
  return best;
}

}  // namespace heed
