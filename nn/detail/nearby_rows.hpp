#pragma once

#include <heed/autograd/ops.hpp>

namespace heed::nn::detail {

/// For each token, the rows at these distances from it, side by side; zeros lie past a sequence's ends.
/// `[tokens, width] → [tokens, distances·width]`
inline Tensor nearby_rows(const Tensor& x, const Lengths& lengths, const std::vector<Index>& distances) {
  std::vector<Id> rows;
  std::vector<Index> bags;  // each holds one row of x, or none
  for (Index sequence = 0; sequence < lengths.size(); ++sequence) {
    const Index begin = lengths.start(sequence);
    const Index end = lengths.start(sequence + 1);
    for (Index token = begin; token < end; ++token) {
      for (const Index distance : distances) {
        const bool inside = token + distance >= begin && token + distance < end;
        if (inside) rows.push_back(static_cast<Id>(token + distance));
        bags.push_back(inside ? 1 : 0);
      }
    }
  }
  return reshape(embedding_bag(x, std::move(rows), bags),
                 {lengths.total(), std::ssize(distances) * x.shape()[1]});
}

}  // namespace heed::nn::detail
