#include <heed/core/error.hpp>
#include <heed/nn/detail/nearby_rows.hpp>
#include <heed/nn/neighbours.hpp>

namespace heed::nn {

Neighbours::Neighbours(const Scope& scope, Index width) : mix(scope, 2 * width, width) {}

Tensor Neighbours::operator()(const Tensor& x, const Lengths& lengths) const {
  const Index tokens = lengths.total();
  const Index width = mix.weight.shape()[0];
  if (x.shape() != Shape{tokens, width}) {
    throw Error("neighbours: input {} does not fit {} tokens of width {}", x.shape().str(), tokens, width);
  }
  return mix(detail::nearby_rows(x, lengths, {-1, 1}), {.residual = x});
}

}  // namespace heed::nn
