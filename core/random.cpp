#include <cmath>
#include <heed/core/error.hpp>
#include <heed/core/random.hpp>
#include <heed/core/threads.hpp>
#include <numbers>

namespace heed {
namespace {

/// Each piece draws from its own stream, so an element depends on its position and not on the threads.
template <class Draw>
Tensor random_tensor(const Shape& shape, const Random& source, const Draw& draw) {
  Tensor result = Tensor::empty(shape);
  float* values = result.mutable_data();
  parallel_for(shape.size(), 4096, [&](Index begin, Index end) {
    Random random = source.fork(begin);
    for (Index i = begin; i < end; ++i) values[i] = draw(random);
  });
  return result;
}

}  // namespace

Index Random::below(Index count) {
  if (count <= 0) throw Error("random: there is no number from 0 to below {}", count);
  return static_cast<Index>(next() % static_cast<std::uint64_t>(count));  // biased by count / 2^64 at most
}

float Random::normal() {
  const float radius = std::sqrt(-2 * std::log(1 - uniform()));
  return radius * std::cos(2 * std::numbers::pi_v<float> * uniform());
}

Tensor Random::uniform(const Shape& shape, float low, float high) {
  return random_tensor(shape, Random(next()),
                       [=](Random& random) { return low + ((high - low) * random.uniform()); });
}

Tensor Random::normal(const Shape& shape, float deviation) {
  return random_tensor(shape, Random(next()), [=](Random& random) { return deviation * random.normal(); });
}

}  // namespace heed
