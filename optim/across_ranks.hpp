#pragma once

#include <heed/core/tensor.hpp>

namespace heed::optim {

/// For a loss that adds up means over different items, as `across_ranks(of_texts) + across_ranks(of_tokens)`.
/// Rescales the scalar `mean` and its weight, so that the ranks of `train` together learn what one process
/// would from the whole batch. Every rank must pass the same terms in the same order. A loss that is a single
/// mean does not need it. With one rank, or outside the loss function of `train`, it returns `mean`.
Tensor across_ranks(const Tensor& mean);

}  // namespace heed::optim
