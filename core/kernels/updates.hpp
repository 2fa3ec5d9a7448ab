#pragma once

#include <heed/core/shape.hpp>

// The sweeps that optimisers are made of. Like every kernel they run on the calling thread.
namespace heed::kernels {

struct AdamStep {
  float gradient_scale;  // 1 / loss weight, times the clipping factor
  float l2;              // g = gradient_scale·gradient + l2·w
  float beta1, beta2, epsilon;
  float step_size;       // learning rate / (1 − beta1^t)
  float variance_scale;  // 1 / √(1 − beta2^t)
  float keep;            // w = keep·w − step_size·m / (variance_scale·√v + epsilon)
};

/// A null `gradient` reads as zeros.
void adam(const AdamStep& step, const float* gradient, float* w, float* m, float* v, Index count);
/// y = a·x + b·y. With b = 0, y is not read.
void scale_add(float a, const float* x, float b, float* y, Index count);
float dot(const float* a, const float* b, Index count);

}  // namespace heed::kernels
