#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>

namespace heed {

/// Sizes, offsets and counts.
using Index = std::int64_t;

namespace detail {
inline constexpr int max_rank = 6;
}

/// The sizes of a tensor's axes, outermost first. `{}` is a scalar.
class Shape {
 public:
  Shape() = default;
  /// Throws on a negative size, too many axes, or more elements than memory can address.
  Shape(std::initializer_list<Index> sizes) : Shape(std::span(sizes.begin(), sizes.size())) {}
  explicit Shape(std::span<const Index> sizes);

  int rank() const { return rank_; }
  /// The number of elements.
  Index size() const { return size_; }
  /// A negative axis counts from the end. Throws if there is no such axis.
  Index operator[](int axis) const;
  /// This shape with another size on one axis.
  Shape with(int axis, Index size) const;

  const Index* begin() const { return sizes_.data(); }
  const Index* end() const { return sizes_.data() + rank_; }
  /// Like "[37, 64]".
  std::string str() const;
  bool operator==(const Shape&) const = default;

 private:
  int position(int axis) const;

  std::array<Index, detail::max_rank> sizes_{};
  int rank_ = 0;
  Index size_ = 1;
};

}  // namespace heed
