#include <heed/core/kernels/highway.hpp>
#include <heed/core/kernels/targets.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "heed/core/kernels/peak.cpp"
#include <hwy/foreach_target.h>

#include <heed/core/kernels/vector-inl.hpp>

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

Index run_multiply_adds(Index rounds) {
  constexpr int chains = 12;  // more than the latency of a multiply-add times the units that do them
  volatile float opaque = 1;  // keeps the compiler from skipping the work
  Vector sums[chains];
#pragma GCC unroll 12
  for (Vector& sum : sums) sum = splat(opaque);
  const Vector factor = splat(opaque / 2);
  for (Index round = 0; round < rounds; ++round) {
#pragma GCC unroll 12
    for (Vector& sum : sums) sum = hn::MulAdd(factor, factor, sum);
  }
#pragma GCC unroll 12
  for (const Vector sum : sums) opaque = sum_of_lanes(sum);
  return 2 * lanes * chains * rounds;
}

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace heed::kernels {

HWY_EXPORT(run_multiply_adds);
Index run_multiply_adds(Index rounds) {
  return HWY_DYNAMIC_DISPATCH(run_multiply_adds)(rounds);
}

}  // namespace heed::kernels
#endif
