#pragma once

#include <fmt/core.h>

#include <heed/core/precision.hpp>
#include <heed/core/shape.hpp>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace heed {

namespace detail {
class Storage;
struct Variable;
struct TensorAccess;

/// Marks a handle to a parameter. A move passes the mark on, and a copy is only a `copy`.
struct ParameterMark {
  /// `Scope::parameter` gives a declared handle, and `Parameter::value` a fetched one.
  enum class Role : char { copy, fetched, declared };

  const void* model = nullptr;  // identifies the Parameters; null for any other tensor
  Role role = Role::copy;

  ParameterMark() = default;
  ParameterMark(const ParameterMark& other) : model(other.model) {}
  ParameterMark(ParameterMark&& other) noexcept
      : model(std::exchange(other.model, nullptr)), role(std::exchange(other.role, Role::copy)) {}
  ParameterMark& operator=(ParameterMark&& other) noexcept {
    model = std::exchange(other.model, nullptr);
    role = std::exchange(other.role, Role::copy);
    return *this;
  }
};
}  // namespace detail

/// A reference-counted handle to contiguous, row-major float32 values. Copies share the values.
class Tensor {
 public:
  /// No tensor at all, as for an absent bias.
  Tensor() = default;
  /// Copies `values`. Throws if their number does not fit the shape.
  Tensor(const Shape& shape, const std::vector<float>& values);
  Tensor(const Tensor&) = default;
  Tensor(Tensor&&) = default;
  /// Points this handle at other values; `assign` changes the values themselves. A layer would thus lose its
  /// parameter, so this throws for the handle that `Scope::parameter` or `Parameter::value` gave, and for a
  /// parameter's last handle. Allowed are an absent tensor, a parameter of the same model, which ties the
  /// two, and a newly declared one.
  Tensor& operator=(const Tensor& other) {
    if (this != &other) *this = Tensor(other);
    return *this;
  }
  Tensor& operator=(Tensor&& other) noexcept(false) {
    if (mark_.model != nullptr) check_replacement(other);
    shape_ = other.shape_;
    storage_ = std::move(other.storage_);
    variable_ = std::move(other.variable_);
    loss_weight_ = other.loss_weight_;
    mark_ = std::move(other.mark_);
    return *this;
  }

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
  /// For writing. From then on `linear` packs this weight anew for each prediction, which `assign` avoids.
  float* mutable_data();
  /// The value of a one-element tensor. Throws for any other.
  float item() const;
  /// One element, as in `at({row, column})`. Throws when out of range.
  float at(std::initializer_list<Index> position) const;

  /// The same values in memory of their own. Under a tape, the gradient flows through.
  Tensor clone() const;
  /// Overwrites the values, for every handle. Throws if the shapes differ, or a tape is recording `source`.
  void assign(const Tensor& source);
  /// All values with four decimals, a row a line. `fmt::print("{}", tensor)` is easier to read.
  std::string str() const;

 private:
  friend struct detail::TensorAccess;
  void check_replacement(const Tensor& other) const;

  Shape shape_;
  std::shared_ptr<detail::Storage> storage_;
  std::shared_ptr<detail::Variable> variable_;  // where autograd keeps the gradient; null for a constant
  double loss_weight_ = -1;                     // negative for anything but a loss
  detail::ParameterMark mark_;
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
