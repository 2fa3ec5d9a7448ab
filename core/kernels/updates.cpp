#include <heed/core/kernels/highway.hpp>
#include <heed/core/kernels/updates.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "heed/core/kernels/updates.cpp"
#include <hwy/foreach_target.h>

#include <heed/core/kernels/vector-inl.hpp>

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

void adam(const AdamStep& settings, const float* gradient, float* w, float* m, float* v, Index count) {
  const AdamStep step = settings;  // a copy cannot alias the arrays, so it stays in registers
  for_each_vector(count, [&](auto at) HWY_ATTR {
    const Vector weight = at.load(w);
    Vector g = step.l2 == 0 ? splat(0) : weight * splat(step.l2);  // a weight may be a mask's −∞
    if (gradient != nullptr) g = hn::MulAdd(at.load(gradient), splat(step.gradient_scale), g);
    const Vector mean = hn::MulAdd(at.load(m), splat(step.beta1), g * splat(1 - step.beta1));
    const Vector square = hn::MulAdd(at.load(v), splat(step.beta2), g * g * splat(1 - step.beta2));
    const Vector denominator = hn::MulAdd(hn::Sqrt(square), splat(step.variance_scale), splat(step.epsilon));
    at.store(mean, m);
    at.store(square, v);
    at.store(hn::NegMulAdd(mean / denominator, splat(step.step_size), weight * splat(step.keep)), w);
  });
}

void scale_add(float a, const float* x, float b, float* y, Index count) {
  if (b == 0) {
    for_each_vector(count, [=](auto at) HWY_ATTR { at.store(at.load(x) * splat(a), y); });
  } else {
    for_each_vector(count, [=](auto at) HWY_ATTR {
      at.store(hn::MulAdd(at.load(x), splat(a), at.load(y) * splat(b)), y);
    });
  }
}

float dot(const float* a, const float* b, Index count) {
  Vector sums[4] = {splat(0), splat(0), splat(0), splat(0)};  // four, so that none waits for the one before
  Index done = 0;
  for (; done + (4 * lanes) <= count; done += 4 * lanes) {
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i) {
      const Whole at{done + (i * lanes)};
      sums[i] = hn::MulAdd(at.load(a), at.load(b), sums[i]);
    }
  }
  Vector sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
  for_each_vector(count - done,
                  [&](auto at) HWY_ATTR { sum = hn::MulAdd(at.load(a + done), at.load(b + done), sum); });
  return sum_of_lanes(sum);
}

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace heed::kernels {

HWY_EXPORT(adam);
void adam(const AdamStep& step, const float* gradient, float* w, float* m, float* v, Index count) {
  HWY_DYNAMIC_DISPATCH(adam)(step, gradient, w, m, v, count);
}

HWY_EXPORT(scale_add);
void scale_add(float a, const float* x, float b, float* y, Index count) {
  HWY_DYNAMIC_DISPATCH(scale_add)(a, x, b, y, count);
}

HWY_EXPORT(dot);
float dot(const float* a, const float* b, Index count) {
  return HWY_DYNAMIC_DISPATCH(dot)(a, b, count);
}

}  // namespace heed::kernels
#endif
