#pragma once

#include <cstdint>
#include <heed/core/shape.hpp>

// Kernels that treat each element alone. A result may overwrite an input.
namespace heed::kernels {

enum class Unary { exp, log, sqrt, pow, tanh, sigmoid, softplus, relu, gelu };

/// y = f(x), and unless `slope` is null, slope = f′(x). Only pow reads `exponent`.
void unary(Unary function, float exponent, const float* x, float* y, float* slope, Index count);

enum class Binary { add, subtract, multiply, divide };

/// An array, or one value repeated.
struct Operand {
  const float* data;
  bool repeated = false;
};

void binary(Binary operation, Operand a, Operand b, float* y, Index count);

/// Which elements dropout keeps: a function of the key and the element's number, so it is never stored.
struct DropoutMask {
  std::uint64_t key = 0;
  float rate = 0;
};

/// `x[0]` is element number `first` of its tensor.
void dropout(DropoutMask mask, Index first, const float* x, float* y, Index count);

}  // namespace heed::kernels
