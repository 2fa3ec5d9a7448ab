#include <cmath>
#include <heed/autograd/detail/op_support.hpp>
#include <heed/autograd/ops.hpp>
#include <heed/core/kernels/elementwise.hpp>

namespace heed {
namespace {

/// The angles by which the tokens of a batch turn.
class Rotation {
 public:
  Rotation(const Lengths& lengths, Index columns, const RotaryOptions& options)
      : columns_(columns), half_(columns / options.heads / 2) {
    // Sequences that start alike share the rows of the table.
    const bool is_shared = options.positions.size() == 0;
    const Index count = is_shared ? lengths.longest() : lengths.total();
    for (Index sequence = 0; sequence < lengths.size(); ++sequence) {
      for (Index i = 0; i < lengths[sequence]; ++i) rows_.push_back(is_shared ? i : std::ssize(rows_));
    }
    table_ = Tensor::empty({count, 2 * half_});
    float* out = table_.mutable_data();
    detail::for_each_row(half_, 32 * count, [&](Index i) {
      const double frequency =
          std::pow(double{options.base}, -static_cast<double>(i) / static_cast<double>(half_));
      for (Index row = 0; row < count; ++row) {
        const Index position = is_shared ? options.first_position + row : options.positions[row];
        const double angle = static_cast<double>(position) * frequency;
        out[(row * 2 * half_) + i] = static_cast<float>(std::cos(angle));
        out[(row * 2 * half_) + half_ + i] = static_cast<float>(std::sin(angle));
      }
    });
  }

  /// `direction` is 1, or −1 to turn back.
  Tensor operator()(const Tensor& x, float direction) const {
    const Index width = x.shape()[1];
    Tensor y = Tensor::empty(x.shape());
    float* out = y.mutable_data();
    detail::for_each_row(std::ssize(rows_), width, [&](Index token) {
      const float* from = x.data() + (token * width);
      float* to = out + (token * width);
      const float* turns = table_.data() + (rows_[token] * 2 * half_);
      for (Index head = 0; head < columns_; head += 2 * half_)
        kernels::rotate_head(from + head, turns, direction, to + head, half_);
      std::copy(from + columns_, from + width, to + columns_);
    });
    return y;
  }

 private:
  Index columns_;
  Index half_;
  Tensor table_;             // [positions, head width]: the cosines of a position's angles, then their sines
  std::vector<Index> rows_;  // of the table, for each token
};

}  // namespace

Tensor rotate_positions(const Tensor& x, const Lengths& lengths, const RotaryOptions& options) {
  detail::require_sequences("rotate_positions", x, lengths);
  const Index columns = options.columns > 0 ? options.columns : x.shape()[1];
  if (options.heads < 1 || columns > x.shape()[1] || columns % (2 * Index{options.heads}) != 0) {
    throw Error("rotate_positions: {} cannot be split into {} heads of even width{}", x.shape().str(),
                options.heads, options.columns > 0 ? fmt::format(" in {} columns", columns) : "");
  }
  if (options.positions.size() != 0 && options.positions.size() != lengths.total())
    throw Error("rotate_positions: {} positions do not fit {} tokens", options.positions.size(),
                lengths.total());
  if (!(options.base > 0)) throw Error("rotate_positions: the base must be positive, not {}", options.base);
  const Rotation rotate(lengths, columns, options);
  return record("rotate_positions", rotate(x, 1), {x},
                [rotate](Backward& pass) { pass.add(0, rotate(pass.gradient(), -1)); });
}

}  // namespace heed
