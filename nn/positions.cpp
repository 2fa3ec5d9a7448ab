#include <cmath>
#include <heed/autograd/detail/op_support.hpp>
#include <heed/autograd/ops.hpp>
#include <heed/core/error.hpp>
#include <heed/core/threads.hpp>
#include <heed/nn/positions.hpp>
#include <utility>

namespace heed::nn {
namespace {

void check_first_place(Index place) {
  if (place < 0 || !std::in_range<Id>(place)) throw Error("positions: the first place cannot be {}", place);
}

/// Adds to each token the row of `table` for its place in its sequence, counted from `first_row`.
Tensor add_positions(const Tensor& x, const Lengths& lengths, const Tensor& table, Index first_row) {
  heed::detail::refuse_padded_batch("positions", x);
  if (x.shape() != Shape{lengths.total(), table.shape()[1]}) {
    throw Error("positions: input {} does not fit {} tokens of width {}{}", x.shape().str(), lengths.total(),
                table.shape()[1], heed::detail::in_layer(table));
  }
  std::vector<Id> places;
  places.reserve(lengths.total());
  for (Index sequence = 0; sequence < lengths.size(); ++sequence) {
    for (Id place = 0; place < lengths[sequence]; ++place)
      places.push_back(static_cast<Id>(first_row + place));
  }
  return x + embedding(table, std::move(places));
}

Tensor waves_from(Index first_position, Index length, Index width, float scale) {
  Tensor waves = Tensor::empty({length, width});
  float* out = waves.mutable_data();
  parallel_for(width, 16, [&](Index begin, Index end) {
    for (Index column = begin; column < end; ++column) {
      const double frequency =
          std::pow(10000.0, -static_cast<double>(column - (column % 2)) / static_cast<double>(width));
      for (Index place = 0; place < length; ++place) {
        const double angle = static_cast<double>(first_position + place) * frequency;
        out[(place * width) + column] =
            scale * static_cast<float>(column % 2 == 0 ? std::sin(angle) : std::cos(angle));
      }
    }
  });
  return waves;
}

}  // namespace

LearnedPositions::LearnedPositions(const Scope& scope, Index max_length, Index width,
                                   const Initializer& initializer)
    : weight(scope.parameter("weight", {max_length, width}, initializer)) {}

Tensor LearnedPositions::operator()(const Tensor& x, const Lengths& lengths, Index first_position) const {
  check_first_place(first_position);
  if (first_position + lengths.longest() > weight.shape()[0]) {
    throw Error("positions: a sequence of {} tokens is longer than the {} positions learned{}",
                first_position + lengths.longest(), weight.shape()[0], heed::detail::in_layer(weight));
  }
  return add_positions(x, lengths, weight, first_position);
}

Tensor SinusoidalPositions::table(Index length, Index width) const {
  return waves_from(0, length, width, scale);
}

Tensor SinusoidalPositions::operator()(const Tensor& x, const Lengths& lengths, Index first_position) const {
  check_first_place(first_position);
  return add_positions(
      x, lengths, waves_from(first_position, lengths.longest(), x.rank() > 0 ? x.shape()[-1] : 0, scale), 0);
}

}  // namespace heed::nn
