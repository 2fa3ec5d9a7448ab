#pragma once

#include <string>

namespace heed {

/// Heed's version, and the kernels and threads that this process uses, as `heed --version` prints them.
std::string describe_runtime();

namespace detail {
extern const char* const version;
/// Whether BLIS does not know this CPU, and runs plain C where it could use vectors.
bool blis_is_slow();
/// The GFLOP/s of nothing but multiply-adds on all threads, which no product can exceed. Takes half a second.
double measure_peak_gflops();
}  // namespace detail

}  // namespace heed
