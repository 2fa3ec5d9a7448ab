#include <algorithm>
#include <atomic>
#include <chrono>
#include <heed/core/error.hpp>
#include <heed/core/kernels/gemm.hpp>
#include <heed/core/kernels/targets.hpp>
#include <heed/core/runtime.hpp>
#include <heed/core/threads.hpp>

namespace heed {

const char* const detail::version = HEED_VERSION;

std::string describe_runtime() {
  std::string text = fmt::format("heed {}\nBLIS {}, {} kernels\nvector target: {}\nthreads: {}\n",
                                 detail::version, kernels::blis_version(), kernels::blis_kernels(),
                                 kernels::vector_targets().front(), threads());
  for (const Precision precision : {Precision::int8, Precision::int16, Precision::bf16})
    text +=
        fmt::format("{} products: {}\n", detail::name_of(precision), kernels::kernel_for(precision)->name);
  return text + fmt::format("trains in: {}\n", detail::name_of(fastest_precision()));
}

bool detail::blis_is_slow() {
  return kernels::blis_kernels() == "generic" && kernels::vector_targets().front().starts_with("AVX");
}

double detail::measure_peak_gflops() {
  using Clock = std::chrono::steady_clock;
  double best = 0;
  for (const auto stop = Clock::now() + std::chrono::milliseconds(500); Clock::now() < stop;) {
    std::atomic<Index> flops = 0;
    const auto start = Clock::now();
    parallel_for(threads(), 1,
                 [&](Index /*begin*/, Index /*end*/) { flops += kernels::run_multiply_adds(2'000'000); });
    best = std::max(best, static_cast<double>(flops) /
                              std::chrono::duration<double, std::nano>(Clock::now() - start).count());
  }
  return best;
}

}  // namespace heed
