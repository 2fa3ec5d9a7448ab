#include <cmath>
#include <heed/autograd/ops.hpp>
#include <heed/core/error.hpp>
#include <heed/core/threads.hpp>
#include <heed/nn/positions.hpp>

namespace heed::nn {
namespace {

/// Adds to each token the row of `table` for its place in its sequence.
Tensor add_positions(const Tensor& x, const Lengths& lengths, const Tensor& table) {
  if (x.shape() != Shape{lengths.total(), table.shape()[1]}) {
    throw Error("positions: input {} does not fit {} tokens of width {}", x.shape().str(), lengths.total(),
                table.shape()[1]);
  }
  std::vector<Id> places;
  places.reserve(lengths.total());
  for (Index sequence = 0; sequence < lengths.size(); ++sequence) {
    for (Id place = 0; place < lengths[sequence]; ++place) places.push_back(place);
  }
  return x + embedding(table, std::move(places));
}

}  // namespace

LearnedPositions::LearnedPositions(const Scope& scope, Index max_length, Index width,
                                   const Initializer& initializer)
    : weight(scope.parameter("weight", {max_length, width}, initializer)) {}

Tensor LearnedPositions::operator()(const Tensor& x, const Lengths& lengths) const {
  if (lengths.longest() > weight.shape()[0]) {
    throw Error("positions: a sequence of {} tokens is longer than the {} positions learned",
                lengths.longest(), weight.shape()[0]);
  }
  return add_positions(x, lengths, weight);
}

Tensor SinusoidalPositions::table(Index length, Index width) const {
  Tensor waves = Tensor::empty({length, width});
  float* out = waves.mutable_data();
  parallel_for(width, 16, [&](Index begin, Index end) {
    for (Index column = begin; column < end; ++column) {
      const double frequency =
          std::pow(10000.0, -static_cast<double>(column - (column % 2)) / static_cast<double>(width));
      for (Index place = 0; place < length; ++place) {
        const double angle = static_cast<double>(place) * frequency;
        out[(place * width) + column] =
            scale * static_cast<float>(column % 2 == 0 ? std::sin(angle) : std::cos(angle));
      }
    }
  });
  return waves;
}

Tensor SinusoidalPositions::operator()(const Tensor& x, const Lengths& lengths) const {
  return add_positions(x, lengths, table(lengths.longest(), x.rank() > 0 ? x.shape()[-1] : 0));
}

}  // namespace heed::nn
