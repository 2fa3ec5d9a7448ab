#pragma once

#include <cstdint>
#include <heed/core/kernels/matrix.hpp>
#include <optional>

// Kernels that treat each element alone. A result may overwrite an input.
namespace heed::kernels {

enum class Unary {
  exp,
  log,
  sqrt,
  pow,
  tanh,
  sigmoid,
  softplus,
  relu,
  gelu,
  gelu_tanh,
  silu,
  abs,
  sign,
  sin,
  cos
};

/// y = f(x), and unless `derivative` is null, derivative = f′(x). Only pow reads `exponent`.
void unary(Unary function, float exponent, const float* x, float* y, float* derivative, Index count);

/// `keep_if` is a where b is not 0, and 0 elsewhere; `keep_unless` is the reverse. A comparison gives 1 or 0.
enum class Binary {
  add,
  subtract,
  multiply,
  divide,
  keep_if,
  keep_unless,
  less,
  less_or_equal,
  equal,
  maximum,
  minimum
};

/// An array, or one value repeated.
struct Operand {
  const float* data;
  bool repeated = false;
};

void binary(Binary operation, Operand a, Operand b, float* y, Index count);

/// Turns each pair (i, i + half) of a head `[2·half]` by an angle. `turns` has the cosines, then the sines.
/// `direction` is 1, or −1 to turn back.
void rotate_head(const float* x, const float* turns, float direction, float* y, Index half);

/// One token's part of a long short-term memory. Gates are `[4·width]`: input, forget, candidate, output.
struct LstmCell {
  float* gates;
  const float* cell_before;
  float* cell;
  Index width;
};

/// The gates are the activated sum of `from_input` and `from_state`.
void lstm_step(const float* from_input, const float* from_state, const LstmCell& cell, float* state);
/// The state's gradient is `d_output + d_state`. `d_cell` becomes that of the cell before, and `cell.gates`
/// the gradient of their sums.
void lstm_step_backward(const LstmCell& cell, const float* d_output, const float* d_state, float* d_cell);

/// Which elements dropout keeps: a function of the key and the element's number, so it is never stored.
struct DropoutMask {
  std::uint64_t key = 0;
  float rate = 0;
};

/// `x[0]` is element number `first` of its tensor.
void dropout(DropoutMask mask, Index first, const float* x, float* y, Index count);

/// What follows a layer's product `y`, a tile at a time: optional bias, activation, dropout and residual.
struct Epilogue {
  float* y;
  Index width;
  const float* bias = nullptr;
  std::optional<Unary> activation{};
  float* derivatives = nullptr;  // of the activation
  DropoutMask mask{};
  const float* residual = nullptr;

  void operator()(const Tile& tile) const;
};

}  // namespace heed::kernels
