#include <algorithm>
#include <heed/core/error.hpp>
#include <heed/core/tensor.hpp>

namespace heed {
namespace {

class Outline {
 public:
  explicit Outline(const Tensor& tensor) : tensor_(tensor) {
    add(0, 0);  // only to find the widest number
    text.clear();
    add(0, 0);
  }

  std::string text;

 private:
  void add(int axis, Index offset) {
    if (axis == tensor_.rank()) {
      const std::string number = fmt::format("{:>{}.5g}", tensor_.data()[offset], width_);
      width_ = std::max(width_, number.size());
      text += number;
      return;
    }
    constexpr Index ends = 3;
    const Index size = tensor_.shape()[axis];
    const int inner_axes = tensor_.rank() - axis - 1;
    const std::string between =
        inner_axes == 0 ? ", " : ',' + std::string(inner_axes, '\n') + std::string(axis + 1, ' ');
    text += '[';
    for (Index i = 0; i < size; ++i) {
      if (i > 0) text += between;
      if (i == ends && size > 2 * ends && tensor_.size() > 200) {
        text += "..." + between;
        i = size - ends;
      }
      add(axis + 1, (offset * size) + i);
    }
    text += ']';
  }

  const Tensor& tensor_;
  std::size_t width_ = 1;
};

}  // namespace

std::string detail::outline(const Tensor& tensor) {
  if (!tensor.defined()) return "Tensor (absent)";
  return fmt::format("Tensor {}{}{}", tensor.shape().str(), tensor.rank() > 1 ? '\n' : ' ',
                     tensor.size() == 0 ? "[]" : Outline(tensor).text);
}

}  // namespace heed
