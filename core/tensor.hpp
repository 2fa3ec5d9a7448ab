#pragma once

#include <fmt/core.h>

#include <heed/core/precision.hpp>
#include <heed/core/shape.hpp>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace heed {

namespace detail {
class Storage;
struct Variable;
struct TensorAccess;
}  // namespace detail

/// A reference-counted handle to contiguous, row-major float32 values. Copies share the values.
class Tensor {
 public:
  /// No tensor at all, as for an absent bias.
  Tensor() = default;
  /// Copies `values`. Throws if their number does not fit the shape.
  Tensor(const Shape& shape, const std::vector<float>& values);

  /// Values not yet set.
  static Tensor empty(const Shape& shape);
  static Tensor full(const Shape& shape, float value);
  static Tensor zeros(const Shape& shape) { return full(shape, 0); }
  static Tensor scalar(float value) { return full({}, value); }

  /// False for no tensor at all.
  bool defined() const { return storage_ != nullptr; }
  const Shape& shape() const { return shape_; }
  int rank() const { return shape_.rank(); }
  /// The number of values.
  Index size() const { return defined() ? shape_.size() : 0; }

  /// How `linear` multiplies by it.
  Precision precision() const;

  /// For reading.
  const float* data() const;
  std::span<const float> values() const { return {data(), static_cast<std::size_t>(size())}; }
  /// For writing. Call it again after an op has read the tensor: the call drops any cached, packed copy.
  float* mutable_data();
  /// The value of a one-element tensor. Throws for any other.
  float item() const;
  /// One element, as in `at({row, column})`. Throws when out of range.
  float at(std::initializer_list<Index> position) const;

  /// The same values in memory of their own, unknown to any tape.
  Tensor clone() const;
  /// Overwrites the values, for every handle. Throws if the shapes differ.
  void assign(const Tensor& source);
  /// All values with four decimals, a row a line. `fmt::print("{}", tensor)` is easier to read.
  std::string str() const;

 private:
  friend struct detail::TensorAccess;

  Shape shape_;
  std::shared_ptr<detail::Storage> storage_;
  std::shared_ptr<detail::Variable> variable_;  // where autograd keeps the gradient; null for a constant
  double loss_weight_ = -1;                     // negative for anything but a loss
};

namespace detail {
std::string outline(const Tensor& tensor);

struct TensorFormatter {
  static constexpr auto parse(fmt::format_parse_context& context) { return context.begin(); }
  static auto format(const Tensor& tensor, fmt::format_context& context) {
    // Not format_to: Clang cannot link it against an fmt 9 that GCC built.
    auto out = context.out();
    for (const char byte : outline(tensor)) *out++ = byte;
    return out;
  }
};
}  // namespace detail

}  // namespace heed

/// Prints the shape, then the values in nested brackets. Of a large tensor, only the ends of each axis.
template <class Char>
struct fmt::formatter<heed::Tensor, Char> : heed::detail::TensorFormatter {};
