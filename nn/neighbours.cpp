#include <heed/core/error.hpp>
#include <heed/nn/neighbours.hpp>

namespace heed::nn {

Neighbours::Neighbours(const Scope& scope, Index width) : mix(scope, 2 * width, width) {}

Tensor Neighbours::operator()(const Tensor& x, const Lengths& lengths) const {
  const Index tokens = lengths.total();
  const Index width = mix.weight.shape()[0];
  if (x.shape() != Shape{tokens, width}) {
    throw Error("neighbours: input {} does not fit {} tokens of width {}", x.shape().str(), tokens, width);
  }
  // Two bags for each token, which hold one row of x, or none at a sequence's end.
  std::vector<Id> rows;
  std::vector<Index> bags;
  for (Index sequence = 0; sequence < lengths.size(); ++sequence) {
    const Index begin = lengths.start(sequence);
    const Index end = lengths.start(sequence + 1);
    for (Index token = begin; token < end; ++token) {
      for (const Index neighbour : {token - 1, token + 1}) {
        const bool inside = neighbour >= begin && neighbour < end;
        if (inside) rows.push_back(static_cast<Id>(neighbour));
        bags.push_back(inside ? 1 : 0);
      }
    }
  }
  return mix(reshape(embedding_bag(x, std::move(rows), bags), {tokens, 2 * width}), {.residual = x});
}

}  // namespace heed::nn
