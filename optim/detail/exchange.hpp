#pragma once

#include <heed/autograd/parameters.hpp>

namespace heed::optim::detail {

/// Gives every rank the sums, over all ranks, of the gradients and of the loss weight. They take the form
/// that one process would have reached: dense if dense on any rank, else the rows that any rank touched, else
/// absent.
void sum_gradients_over_ranks(Parameters& parameters);

/// Gives every rank the weights of rank 0.
void broadcast_weights(Parameters& parameters);

}  // namespace heed::optim::detail
