#include <algorithm>
#include <heed/core/error.hpp>
#include <heed/core/shape.hpp>

namespace heed {

Shape::Shape(std::span<const Index> sizes) {
  if (sizes.size() > detail::max_rank)
    throw Error("shape: {} axes are more than the {} allowed", sizes.size(), detail::max_rank);
  rank_ = static_cast<int>(sizes.size());
  std::ranges::copy(sizes, sizes_.begin());
  constexpr Index max_elements = Index{1} << 56;
  Index extent = 1;  // as if no size were 0, so that strides cannot overflow either
  for (const Index size : sizes) {
    if (size < 0) throw Error("shape: {} has a negative size", str());
    if (size > max_elements / extent) throw Error("shape: {} has too many elements", str());
    extent *= std::max<Index>(size, 1);
    size_ *= size;
  }
}

int Shape::position(int axis) const {
  if (axis < -rank_ || axis >= rank_) throw Error("shape: {} has no axis {}", str(), axis);
  return axis < 0 ? axis + rank_ : axis;
}

Index Shape::operator[](int axis) const {
  return sizes_[position(axis)];
}

Shape Shape::with(int axis, Index size) const {
  auto sizes = sizes_;
  sizes[position(axis)] = size;
  return Shape(std::span(sizes).first(rank_));
}

std::string Shape::str() const {
  std::string text = "[";
  for (int axis = 0; axis < rank_; ++axis) text += fmt::format("{}{}", axis > 0 ? ", " : "", sizes_[axis]);
  return text + "]";
}

}  // namespace heed
