#include <array>
#include <heed/autograd/detail/op_support.hpp>
#include <heed/autograd/ops.hpp>

namespace heed {
namespace {

using detail::TensorOrNumber;
using kernels::Binary;

/// The size of `shape` on an axis counted from the end, where missing axes have size 1.
Index size_from_end(const Shape& shape, int from_end) {
  return from_end <= shape.rank() ? shape[-from_end] : 1;
}

Shape broadcast_shape(const char* op, const Shape& a, const Shape& b) {
  Shape result = a.rank() >= b.rank() ? a : b;
  for (int axis = 1; axis <= result.rank(); ++axis) {
    const Index in_a = size_from_end(a, axis);
    const Index in_b = size_from_end(b, axis);
    if (in_a != in_b && in_a != 1 && in_b != 1) {
      throw Error("{}: {} and {} do not broadcast: sizes {} and {} differ and neither is 1", op, a.str(),
                  b.str(), in_a, in_b);
    }
    result = result.with(-axis, in_a == 1 ? in_b : in_a);
  }
  return result;
}

/// A broadcast as nested loops, innermost first. Neighbouring axes that broadcast alike are one loop.
class BroadcastLoops {
 public:
  BroadcastLoops(const Shape& result, const Shape& a, const Shape& b) {
    Index a_stride = 1;
    Index b_stride = 1;
    for (int axis = 1; axis <= result.rank(); ++axis) {
      const Index size = result[-axis];
      if (size == 1) continue;
      const Loop loop{size, size_from_end(a, axis) == 1 ? 0 : a_stride,
                      size_from_end(b, axis) == 1 ? 0 : b_stride};
      a_stride *= size_from_end(a, axis);
      b_stride *= size_from_end(b, axis);
      if (count_ > 0 && loops_[count_ - 1].broadcasts_like(loop)) {
        loops_[count_ - 1].size *= size;
      } else {
        loops_[count_++] = loop;
      }
    }
  }

  /// Computes elements [begin, end) of the result.
  void run(Binary operation, const float* a, const float* b, float* y, Index begin, Index end) const {
    const Loop& inner = loops_[0];
    while (begin < end) {
      kernels::Operand left{a, inner.a_stride == 0};
      kernels::Operand right{b, inner.b_stride == 0};
      Index rest = begin;
      for (int i = 0; i < count_; rest /= loops_[i++].size) {
        left.data += rest % loops_[i].size * loops_[i].a_stride;
        right.data += rest % loops_[i].size * loops_[i].b_stride;
      }
      const Index count = std::min(end - begin, inner.size - (begin % inner.size));
      kernels::binary(operation, left, right, y + begin, count);
      begin += count;
    }
  }

 private:
  struct Loop {
    Index size = 1;
    Index a_stride = 0;
    Index b_stride = 0;

    bool broadcasts_like(const Loop& other) const {
      return (a_stride == 0) == (other.a_stride == 0) && (b_stride == 0) == (other.b_stride == 0);
    }
  };

  std::array<Loop, heed::detail::max_rank> loops_;
  int count_ = 0;
};

Tensor combine(const char* op, Binary operation, const Tensor& a, const Tensor& b) {
  detail::require_present(op, {&a, &b});
  Tensor y = Tensor::empty(broadcast_shape(op, a.shape(), b.shape()));
  float* out = y.mutable_data();
  const BroadcastLoops loops(y.shape(), a.shape(), b.shape());
  parallel_for(y.size(), detail::element_grain,
               [&](Index begin, Index end) { loops.run(operation, a.data(), b.data(), out, begin, end); });
  return y;
}

/// What was broadcast forward is summed backward.
Tensor sum_to(Tensor gradient, const Shape& shape) {
  for (int axis = gradient.rank(); axis >= 1; --axis) {
    if (gradient.shape()[-axis] != size_from_end(shape, axis)) gradient = sum(gradient, -axis, KeepAxis::yes);
  }
  return reshape(gradient, shape);
}

Tensor compare(Binary comparison, const Tensor& a, const Tensor& b) {
  return record("compare", combine("compare", comparison, a, b), {}, {});
}

/// The maximum or the minimum.
Tensor extreme(const char* op, Binary operation, const Tensor& a, const Tensor& b) {
  const Tensor y = combine(op, operation, a, b);
  return record(op, y, {a, b}, [a, b, y](Backward& pass) {
    const Tensor each = pass.gradient() * (1 - (0.5F * (a == b)));
    if (pass.wants(0)) pass.add(0, sum_to(where(y == a, each, 0), a.shape()));
    if (pass.wants(1)) pass.add(1, sum_to(where(y == b, each, 0), b.shape()));
  });
}

}  // namespace

Tensor operator+(const Tensor& a, const Tensor& b) {
  return record("add", combine("add", Binary::add, a, b), {a, b},
                [a = a.shape(), b = b.shape()](Backward& pass) {
                  if (pass.wants(0)) pass.add(0, sum_to(pass.gradient(), a));
                  if (pass.wants(1)) pass.add(1, sum_to(pass.gradient(), b));
                });
}

Tensor operator-(const Tensor& a, const Tensor& b) {
  return record("subtract", combine("subtract", Binary::subtract, a, b), {a, b},
                [a = a.shape(), b = b.shape()](Backward& pass) {
                  if (pass.wants(0)) pass.add(0, sum_to(pass.gradient(), a));
                  if (pass.wants(1)) pass.add(1, -sum_to(pass.gradient(), b));
                });
}

Tensor operator*(const Tensor& a, const Tensor& b) {
  return record("multiply", combine("multiply", Binary::multiply, a, b), {a, b}, [a, b](Backward& pass) {
    if (pass.wants(0)) pass.add(0, sum_to(pass.gradient() * b, a.shape()));
    if (pass.wants(1)) pass.add(1, sum_to(pass.gradient() * a, b.shape()));
  });
}

Tensor operator/(const Tensor& a, const Tensor& b) {
  const Tensor y = combine("divide", Binary::divide, a, b);
  return record("divide", y, {a, b}, [a = a.shape(), b, y](Backward& pass) {
    const Tensor scaled = pass.gradient() / b;
    if (pass.wants(0)) pass.add(0, sum_to(scaled, a));
    if (pass.wants(1)) pass.add(1, -sum_to(scaled * y, b.shape()));
  });
}

Tensor where(const Tensor& condition, const Tensor& a, const Tensor& b) {
  const auto part = [condition](Binary kept, const Tensor& x) {
    return combine("where", kept, x, condition);
  };
  const Tensor y = combine("where", Binary::add, part(Binary::keep_if, a), part(Binary::keep_unless, b));
  return record("where", y, {a, b, detach(condition)}, [part, a = a.shape(), b = b.shape()](Backward& pass) {
    if (pass.wants(0)) pass.add(0, sum_to(part(Binary::keep_if, pass.gradient()), a));
    if (pass.wants(1)) pass.add(1, sum_to(part(Binary::keep_unless, pass.gradient()), b));
  });
}

// clang-format off
Tensor where(const Tensor& condition, const Tensor& a, float b) { return where(condition, a, Tensor::scalar(b)); }
Tensor operator+(const Tensor& a, float b) { return a + Tensor::scalar(b); }
Tensor operator-(const Tensor& a, float b) { return a - Tensor::scalar(b); }
Tensor operator*(const Tensor& a, float b) { return a * Tensor::scalar(b); }
Tensor operator/(const Tensor& a, float b) { return a / Tensor::scalar(b); }
Tensor operator+(float a, const Tensor& b) { return Tensor::scalar(a) + b; }
Tensor operator-(float a, const Tensor& b) { return Tensor::scalar(a) - b; }
Tensor operator*(float a, const Tensor& b) { return Tensor::scalar(a) * b; }
Tensor operator/(float a, const Tensor& b) { return Tensor::scalar(a) / b; }
Tensor operator-(const Tensor& x) { return x * -1.0F; }

Tensor operator<(const TensorOrNumber& a, const TensorOrNumber& b) { return compare(Binary::less, a, b); }
Tensor operator<=(const TensorOrNumber& a, const TensorOrNumber& b) { return compare(Binary::less_or_equal, a, b); }
Tensor operator>(const TensorOrNumber& a, const TensorOrNumber& b) { return b < a; }
Tensor operator>=(const TensorOrNumber& a, const TensorOrNumber& b) { return b <= a; }
Tensor operator==(const TensorOrNumber& a, const TensorOrNumber& b) { return compare(Binary::equal, a, b); }
Tensor operator!=(const TensorOrNumber& a, const TensorOrNumber& b) { return 1 - (a == b); }
Tensor maximum(const TensorOrNumber& a, const TensorOrNumber& b) { return extreme("maximum", Binary::maximum, a, b); }
Tensor minimum(const TensorOrNumber& a, const TensorOrNumber& b) { return extreme("minimum", Binary::minimum, a, b); }
// clang-format on

}  // namespace heed
