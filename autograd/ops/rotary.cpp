#include <cmath>
#include <heed/autograd/detail/op_support.hpp>
#include <heed/autograd/ops.hpp>

namespace heed {
namespace {

/// `[positions, head_width]`: the cosines of a position's angles, then their sines.
Tensor rotary_table(Index positions, Index head_width, const RotaryOptions& options) {
  const Index half = head_width / 2;
  Tensor table = Tensor::empty({positions, head_width});
  float* out = table.mutable_data();
  for (Index i = 0; i < half; ++i) {
    const double frequency =
        std::pow(double{options.base}, -static_cast<double>(i) / static_cast<double>(half));
    for (Index position = 0; position < positions; ++position) {
      const double angle = static_cast<double>(options.first_position + position) * frequency;
      out[(position * head_width) + i] = static_cast<float>(std::cos(angle));
      out[(position * head_width) + half + i] = static_cast<float>(std::sin(angle));
    }
  }
  return table;
}

/// `direction` is 1, or −1 to turn back.
Tensor rotated(const Tensor& x, const Lengths& lengths, const Tensor& table, float direction) {
  const Index width = x.shape()[1];
  const Index half = table.shape()[1] / 2;
  Tensor y = Tensor::empty(x.shape());
  const float* in = x.data();
  float* out = y.mutable_data();
  parallel_for(lengths.size(), 1, [&](Index sequence, Index /*end*/) {
    for (Index position = 0; position < lengths[sequence]; ++position) {
      const float* cosines = table.data() + (position * 2 * half);
      const Index row = (lengths.start(sequence) + position) * width;
      for (Index head = row; head < row + width; head += 2 * half) {
        for (Index i = 0; i < half; ++i) {
          const float sine = direction * cosines[half + i];
          out[head + i] = (in[head + i] * cosines[i]) - (in[head + half + i] * sine);
          out[head + half + i] = (in[head + i] * sine) + (in[head + half + i] * cosines[i]);
        }
      }
    }
  });
  return y;
}

}  // namespace

Tensor rotate_positions(const Tensor& x, const Lengths& lengths, const RotaryOptions& options) {
  detail::require_sequences("rotate_positions", x, lengths);
  if (options.heads < 1 || x.shape()[1] % (2 * Index{options.heads}) != 0) {
    throw Error("rotate_positions: {} cannot be split into {} heads of even width", x.shape().str(),
                options.heads);
  }
  if (!(options.base > 0)) throw Error("rotate_positions: the base must be positive, not {}", options.base);
  const Tensor table = rotary_table(lengths.longest(), x.shape()[1] / options.heads, options);
  return record("rotate_positions", rotated(x, lengths, table, 1), {x}, [lengths, table](Backward& pass) {
    pass.add(0, rotated(pass.gradient(), lengths, table, -1));
  });
}

}  // namespace heed
