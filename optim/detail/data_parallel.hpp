#pragma once

#include <heed/optim/train.hpp>

// Each rank trains on its shard of a batch (shard.cpp), and then all sum their gradients (exchange.cpp).
namespace heed::optim::detail {

/// The loss of one batch, summed over all ranks.
struct BatchLoss {
  double loss_sum = 0;  // of weight × loss
  double loss_weight = 0;
  double unweighted_sum = 0;  // is not finite if any rank's loss is not
  Index tokens = 0;
};

/// Adds the gradient of this rank's shard of batch `i` to the parameters. All ranks must call it.
BatchLoss forward_backward(Parameters& parameters, const Objective& objective, Index epoch, Index i);

/// Repeats this rank's part of that alone, and throws at the first op whose result is not finite.
void check_shard(Parameters& parameters, const Objective& objective, Index epoch, Index i);

/// Sums the gradients and the loss weight over all ranks. Each gradient takes the form that it would have in
/// one process: dense if dense on any rank, else the rows that any rank touched, else absent.
void sum_gradients_over_ranks(Parameters& parameters);

/// Gives every rank the weights of rank 0.
void broadcast_weights(Parameters& parameters);

}  // namespace heed::optim::detail
