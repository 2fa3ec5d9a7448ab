#include <heed/core/kernels/elementwise.hpp>
#include <heed/core/kernels/highway.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "heed/core/kernels/elementwise.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>

#include <algorithm>
#include <cmath>
#include <heed/core/kernels/vector-inl.hpp>

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

struct ValueAndDerivative {
  Vector value;
  Vector derivative;
};

HWY_INLINE Vector not_a_number() {
  return splat(std::numeric_limits<float>::quiet_NaN());
}

HWY_INLINE Vector exp_of(Vector x) {
  const auto large = x > splat(88);
  const Vector reduced = hn::IfThenElse(large, hn::Min(x, splat(89)) - splat(1), x);
  return exp_below_88(reduced) * hn::IfThenElse(large, splat(2.71828183F), splat(1));
}

/// Highway's Log is defined for finite positive numbers only.
HWY_NOINLINE Vector log_of(Vector x) {
  const Vector positive = hn::IfThenElse(x == splat(infinity), x, hn::Log(floats, x));
  return hn::IfThenElse(x > splat(0), positive,
                        hn::IfThenElse(x == splat(0), splat(-infinity), not_a_number()));
}

HWY_NOINLINE Vector pow_of(Vector x, float exponent) {
  if (exponent == 0) return splat(1);
  if (exponent == 1) return x;
  if (exponent == 2) return x * x;
  const Vector magnitude = exp_of(log_of(hn::Abs(x)) * splat(exponent));
  if (exponent != std::floor(exponent)) return hn::IfThenElse(x < splat(0), not_a_number(), magnitude);
  return std::fmod(exponent, 2.0F) == 0 ? magnitude : hn::CopySignToAbs(magnitude, x);
}

HWY_INLINE ValueAndDerivative tanh_of(Vector x) {
  const Vector e = exp_below_88(hn::Abs(x) * splat(-2));
  const Vector far = hn::CopySignToAbs((splat(1) - e) / (splat(1) + e), x);
  const Vector near = x * polynomial(x * x, 1.0F, -1.0F / 3, 2.0F / 15, -17.0F / 315);  // where 1 − e cancels
  const Vector y = hn::IfThenElse(hn::Abs(x) < splat(0.2F), near, far);
  return {y, hn::NegMulAdd(y, y, splat(1))};
}

HWY_INLINE ValueAndDerivative sigmoid_of(Vector x) {
  const Vector e = exp_below_88(hn::Neg(hn::Abs(x)));
  const Vector upper = splat(1) / (splat(1) + e);
  return {hn::IfThenElse(x < splat(0), e * upper, upper), e * upper * upper};
}

HWY_INLINE ValueAndDerivative softplus_of(Vector x) {
  const Vector rest = hn::Log1p(floats, exp_below_88(hn::Neg(hn::Abs(x))));
  return {hn::IfThenZeroElse(x < splat(0), x) + rest, sigmoid_of(x).value};
}

/// `gaussian` is e^(−x²/2). Φ has the form of Abramowitz and Stegun's 7.1.26, with eight terms fitted to
/// within 2e-9. Their five are within 1e-7, but that adds up over a wide layer: to 2e-4 in bert-base.
HWY_INLINE ValueAndDerivative gelu_of(Vector x, Vector gaussian) {
  const Vector t = splat(1) / hn::MulAdd(hn::Abs(x), splat(0.23046875F), splat(1));
  const Vector tail = (gaussian * t) * polynomial(t, 0.08883114F, 0.12015917F, -0.01771806F, 0.27453083F,
                                                  -0.11057573F, 0.05252745F, 0.14336288F, -0.051117685F);
  const Vector phi = hn::IfThenElse(x < splat(0), tail, splat(1) - tail);
  return {x * phi, hn::MulAdd(x * gaussian, splat(0.39894228F), phi)};
}

/// `function(at)` gives the value and the derivative for one vector.
template <class Function>
HWY_INLINE void store_each(float* y, float* derivative, Index count, const Function& function) {
  for_each_vector(count, [&](auto at) HWY_ATTR {
    const ValueAndDerivative result = function(at);
    at.store(result.value, y);
    if (derivative != nullptr) at.store(result.derivative, derivative);
  });
}

/// In two passes: as one chain of dependent steps it is too long for the CPU to overlap with the next.
void gelu(const float* x, float* y, float* derivative, Index count) {
  constexpr Index block = 256;
  HWY_ALIGN float gaussian[block];
  for (Index start = 0; start < count; start += block) {
    const Index size = std::min(block, count - start);
    const float* from = x + start;
    for_each_vector(size, [&](auto at) HWY_ATTR {
      const Vector v = at.load(from);
      at.store(exp_below_88(v * v * splat(-0.5F)), gaussian);
    });
    store_each(y + start, derivative != nullptr ? derivative + start : nullptr, size,
               [&](auto at) HWY_ATTR { return gelu_of(at.load(from), at.load(gaussian)); });
  }
}

/// Highway's own are exact only for angles below 39,000.
void sine_or_cosine(Unary function, const float* x, float* y, float* derivative, Index count) {
  for (Index i = 0; i < count; ++i) {
    const float sine = std::sin(x[i]);
    const float cosine = std::cos(x[i]);
    y[i] = function == Unary::sin ? sine : cosine;
    if (derivative != nullptr) derivative[i] = function == Unary::sin ? cosine : -sine;
  }
}

void unary(Unary function, float exponent, const float* x, float* y, float* derivative, Index count) {
  const auto map = [=](const auto& of) HWY_ATTR {
    store_each(y, derivative, count, [&](auto at) HWY_ATTR -> ValueAndDerivative { return of(at.load(x)); });
  };
  switch (function) {
    case Unary::exp:
      return map([](Vector v) HWY_ATTR { return ValueAndDerivative{exp_of(v), exp_of(v)}; });
    case Unary::log:
      return map([](Vector v) HWY_ATTR { return ValueAndDerivative{log_of(v), splat(1) / v}; });
    case Unary::sqrt:
      return map([](Vector v)
                     HWY_ATTR { return ValueAndDerivative{hn::Sqrt(v), splat(0.5F) / hn::Sqrt(v)}; });
    case Unary::pow:
      return map([=](Vector v) HWY_ATTR {
        return ValueAndDerivative{pow_of(v, exponent),
                                  exponent == 0 ? splat(0) : pow_of(v, exponent - 1) * splat(exponent)};
      });
    case Unary::tanh:
      return map([](Vector v) HWY_ATTR { return tanh_of(v); });
    case Unary::sigmoid:
      return map([](Vector v) HWY_ATTR { return sigmoid_of(v); });
    case Unary::softplus:
      return map([](Vector v) HWY_ATTR { return softplus_of(v); });
    case Unary::relu:
      return map([](Vector v) HWY_ATTR {
        return ValueAndDerivative{hn::IfThenZeroElse(v < splat(0), v),
                                  hn::IfThenElseZero(v > splat(0), splat(1))};
      });
    case Unary::gelu:
      return gelu(x, y, derivative, count);
    case Unary::gelu_tanh:  // (1 + tanh u) / 2 is sigmoid(2u)
      return map([](Vector v) HWY_ATTR {
        constexpr float linear = 1.59576912F;
        constexpr float cubic = 0.044715F * linear;
        const ValueAndDerivative gate = sigmoid_of(v * polynomial(v * v, linear, cubic));
        return ValueAndDerivative{
            v * gate.value,
            hn::MulAdd(v * gate.derivative, polynomial(v * v, linear, 3 * cubic), gate.value)};
      });
    case Unary::silu:
      return map([](Vector v) HWY_ATTR {
        const ValueAndDerivative gate = sigmoid_of(v);
        return ValueAndDerivative{v * gate.value, hn::MulAdd(v, gate.derivative, gate.value)};
      });
    case Unary::abs:
      return map([](Vector v) HWY_ATTR {
        return ValueAndDerivative{hn::Abs(v),
                                  hn::IfThenZeroElse(v == splat(0), hn::CopySignToAbs(splat(1), v))};
      });
    case Unary::sign:
      return map([](Vector v) HWY_ATTR {  // 0 and NaN stay as they are
        return ValueAndDerivative{hn::IfThenElse(hn::Abs(v) > splat(0), hn::CopySignToAbs(splat(1), v), v),
                                  splat(0)};
      });
    case Unary::sin:
    case Unary::cos:
      return sine_or_cosine(function, x, y, derivative, count);
  }
}

void binary(Binary operation, Operand a, Operand b, float* y, Index count) {
  const auto map = [=](const auto& of) HWY_ATTR {
    if (!a.repeated && !b.repeated) {  // the common case gets a loop with no branches
      return for_each_vector(count, [&of, y, left = a.data, right = b.data](auto at)
                                        HWY_ATTR { at.store(of(at.load(left), at.load(right)), y); });
    }
    for_each_vector(count, [&](auto at) HWY_ATTR {
      at.store(
          of(a.repeated ? splat(*a.data) : at.load(a.data), b.repeated ? splat(*b.data) : at.load(b.data)),
          y);
    });
  };
  switch (operation) {
    case Binary::add:
      return map([](Vector u, Vector v) HWY_ATTR { return u + v; });
    case Binary::subtract:
      return map([](Vector u, Vector v) HWY_ATTR { return u - v; });
    case Binary::multiply:
      return map([](Vector u, Vector v) HWY_ATTR { return u * v; });
    case Binary::divide:
      return map([](Vector u, Vector v) HWY_ATTR { return u / v; });
    case Binary::keep_if:
      return map([](Vector u, Vector v) HWY_ATTR { return hn::IfThenZeroElse(v == splat(0), u); });
    case Binary::keep_unless:
      return map([](Vector u, Vector v) HWY_ATTR { return hn::IfThenElseZero(v == splat(0), u); });
    case Binary::less:
      return map([](Vector u, Vector v) HWY_ATTR { return hn::IfThenElseZero(u < v, splat(1)); });
    case Binary::less_or_equal:
      return map([](Vector u, Vector v) HWY_ATTR { return hn::IfThenElseZero(u <= v, splat(1)); });
    case Binary::equal:
      return map([](Vector u, Vector v) HWY_ATTR { return hn::IfThenElseZero(u == v, splat(1)); });
    case Binary::maximum:
      return map([](Vector u, Vector v)
                     HWY_ATTR { return hn::IfThenElse(hn::Or(u > v, hn::IsNaN(u)), u, v); });
    case Binary::minimum:
      return map([](Vector u, Vector v)
                     HWY_ATTR { return hn::IfThenElse(hn::Or(u < v, hn::IsNaN(u)), u, v); });
  }
}

void rotate_head(const float* x, const float* turns, float direction, float* y, Index half) {
  for_each_vector(half, [=](auto at) HWY_ATTR {
    const Vector first = at.load(x);
    const Vector second = at.load(x + half);
    const Vector sine = splat(direction) * at.load(turns + half);
    at.store((first * at.load(turns)) - (second * sine), y);
    at.store((first * sine) + (second * at.load(turns)), y + half);
  });
}

// A gate at a time, for the same reason as in gelu.
void lstm_step(const float* from_input, const float* from_state, const LstmCell& step, float* state) {
  float* gates = step.gates;
  const Index width = step.width;
  HWY_NAMESPACE::binary(Binary::add, {from_input}, {from_state}, gates, 4 * width);
  HWY_NAMESPACE::unary(Unary::sigmoid, 0, gates, gates, nullptr, 2 * width);
  HWY_NAMESPACE::unary(Unary::tanh, 0, gates + (2 * width), gates + (2 * width), nullptr, width);
  HWY_NAMESPACE::unary(Unary::sigmoid, 0, gates + (3 * width), gates + (3 * width), nullptr, width);
  for_each_vector(step.width, [=](auto at) HWY_ATTR {
    const auto gate = [&](Index i) HWY_ATTR { return at.load(step.gates + (i * step.width)); };
    const Vector kept = hn::MulAdd(gate(1), at.load(step.cell_before), gate(0) * gate(2));
    at.store(kept, step.cell);
    at.store(gate(3) * tanh_of(kept).value, state);
  });
}

void lstm_step_backward(const LstmCell& step, const float* d_output, const float* d_state, float* d_cell) {
  for_each_vector(step.width, [=](auto at) HWY_ATTR {
    const auto gate = [&](Index i) { return step.gates + (i * step.width); };
    const Vector input = at.load(gate(0));
    const Vector forget = at.load(gate(1));
    const Vector candidate = at.load(gate(2));
    const Vector output = at.load(gate(3));
    const ValueAndDerivative cell_tanh = tanh_of(at.load(step.cell));
    const Vector dh = at.load(d_output) + at.load(d_state);
    const Vector dc = hn::MulAdd(dh * output, cell_tanh.derivative, at.load(d_cell));
    const Vector one = splat(1);
    at.store(dc * candidate * input * (one - input), gate(0));
    at.store(dc * at.load(step.cell_before) * forget * (one - forget), gate(1));
    at.store(dc * input * hn::NegMulAdd(candidate, candidate, one), gate(2));
    at.store(dh * cell_tanh.value * output * (one - output), gate(3));
    at.store(dc * forget, d_cell);
  });
}

void dropout(DropoutMask mask, Index first, const float* x, float* y, Index count) {
  const hn::RebindToUnsigned<Floats> naturals;
  const auto threshold = hn::Set(words, static_cast<std::int32_t>((mask.rate * 0x1p32) - 0x1p31));
  const auto salt = hn::Set(naturals, static_cast<std::uint32_t>(mask.key >> 32U));
  const Vector scale = splat(1 / (1 - mask.rate));
  auto numbers = hn::Iota(naturals, 0) + hn::Set(naturals, static_cast<std::uint32_t>(mask.key + first));
  for_each_vector(count, [&](auto at) HWY_ATTR {
    // Two rounds of shift, xor and multiply scramble the element's number.
    auto bits = hn::Xor(numbers, hn::ShiftRight<16>(numbers)) * hn::Set(naturals, 0x7FEB352DU);
    bits = hn::Xor(hn::Xor(bits, salt), hn::ShiftRight<15>(bits)) * hn::Set(naturals, 0x846CA68BU);
    const auto dropped = hn::RebindMask(floats, hn::BitCast(words, bits) < threshold);
    at.store(at.load(x) * hn::IfThenZeroElse(dropped, scale), y);
    numbers = numbers + hn::Set(naturals, lanes);
  });
}

void finish_tile(const Epilogue& epilogue, const Tile& tile) {
  const Index count = tile.columns;
  const auto add = [count](const float* x, float* y) HWY_ATTR {
    for_each_vector(count, [=](auto at) HWY_ATTR { at.store(at.load(y) + at.load(x), y); });
  };
  for (Index row = tile.first_row; row < tile.first_row + tile.rows; ++row) {
    const Index first = (row * epilogue.width) + tile.first_column;
    float* y = epilogue.y + first;
    if (epilogue.bias != nullptr) add(epilogue.bias + tile.first_column, y);
    if (epilogue.activation)
      HWY_NAMESPACE::unary(*epilogue.activation, 0, y, y,
                           epilogue.derivatives != nullptr ? epilogue.derivatives + first : nullptr, count);
    if (epilogue.mask.rate > 0) HWY_NAMESPACE::dropout(epilogue.mask, first, y, y, count);
    if (epilogue.residual != nullptr) add(epilogue.residual + first, y);
  }
}

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace heed::kernels {

HWY_EXPORT(unary);
void unary(Unary function, float exponent, const float* x, float* y, float* derivative, Index count) {
  HWY_DYNAMIC_DISPATCH(unary)(function, exponent, x, y, derivative, count);
}

HWY_EXPORT(binary);
void binary(Binary operation, Operand a, Operand b, float* y, Index count) {
  HWY_DYNAMIC_DISPATCH(binary)(operation, a, b, y, count);
}

HWY_EXPORT(rotate_head);
void rotate_head(const float* x, const float* turns, float direction, float* y, Index half) {
  HWY_DYNAMIC_DISPATCH(rotate_head)(x, turns, direction, y, half);
}

HWY_EXPORT(lstm_step);
void lstm_step(const float* from_input, const float* from_state, const LstmCell& cell, float* state) {
  HWY_DYNAMIC_DISPATCH(lstm_step)(from_input, from_state, cell, state);
}

HWY_EXPORT(lstm_step_backward);
void lstm_step_backward(const LstmCell& cell, const float* d_output, const float* d_state, float* d_cell) {
  HWY_DYNAMIC_DISPATCH(lstm_step_backward)(cell, d_output, d_state, d_cell);
}

HWY_EXPORT(finish_tile);
void Epilogue::operator()(const Tile& tile) const {
  HWY_DYNAMIC_DISPATCH(finish_tile)(*this, tile);
}

HWY_EXPORT(dropout);
void dropout(DropoutMask mask, Index first, const float* x, float* y, Index count) {
  HWY_DYNAMIC_DISPATCH(dropout)(mask, first, x, y, count);
}

}  // namespace heed::kernels
#endif
