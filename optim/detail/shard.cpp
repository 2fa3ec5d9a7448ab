#include <algorithm>
#include <heed/autograd/detail/variable.hpp>
#include <heed/autograd/ops.hpp>
#include <heed/autograd/tape.hpp>
#include <heed/core/detail/collectives.hpp>
#include <heed/core/ranks.hpp>
#include <heed/optim/across_ranks.hpp>
#include <heed/optim/detail/data_parallel.hpp>

namespace heed::optim {

using detail::BatchLoss;
using detail::Objective;
using heed::detail::state_of;

namespace {

namespace collective = heed::detail::collective;

thread_local bool sums_across_ranks = false;  // whether across_ranks may communicate now

/// While one exists, this rank's tapes draw different noise from those of the other ranks.
class ShardScope {
 public:
  ShardScope(Parameters& parameters, bool sums) : set_(state_of(parameters)) {
    set_.rank = this_rank();
    sums_across_ranks = sums;
  }
  ~ShardScope() {
    set_.rank = 0;
    sums_across_ranks = false;
  }
  ShardScope(const ShardScope&) = delete;
  ShardScope& operator=(const ShardScope&) = delete;

 private:
  heed::detail::ParameterSet& set_;
};

/// A rank that has finished its shard, or has none, cannot know how often the others will call across_ranks.
/// So one message carries both a term's weight and a finished loss, and is summed until no rank has a term.
struct ShardMessage {
  double ranks_with_term = 0;
  double term_weight = 0;
  BatchLoss losses{};
};

ShardMessage sum_over_ranks(const ShardMessage& own) {
  const BatchLoss& losses = own.losses;
  collective::Numbers all{};
  for (const collective::Numbers& of_rank :
       collective::gather({own.ranks_with_term, own.term_weight, losses.loss_sum, losses.loss_weight,
                           losses.unweighted_sum, static_cast<double>(losses.tokens)})) {
    std::ranges::transform(all, of_rank, all.begin(), std::plus());
  }
  return {all[0], all[1], {all[2], all[3], all[4], static_cast<Index>(all[5])}};
}

BatchLoss total_loss(const BatchLoss& own) {
  while (true) {
    const ShardMessage all = sum_over_ranks({.losses = own});
    if (all.ranks_with_term == 0) return all.losses;
  }
}

BatchLoss loss_of(const Objective::Result& result, double weight) {
  const double loss = result.loss.item();
  return {.loss_sum = weight * loss, .loss_weight = weight, .unweighted_sum = loss, .tokens = result.tokens};
}

BatchLoss train_on_whole_batch(Parameters& parameters, const Objective& objective, Index epoch, Index i) {
  Tape tape(parameters);
  const Objective::Result result = objective.forward(epoch, i, 0, 1);
  tape.backward(result.loss);
  return loss_of(result, heed::detail::backward_weight(result.loss));
}

BatchLoss train_on_shard(Parameters& parameters, const Objective& objective, Index epoch, Index i) {
  const ShardScope shard(parameters, /*sums=*/true);
  Tape tape(parameters);
  const Objective::Result result = objective.forward(epoch, i, this_rank(), rank_count());
  if (result.tokens == 0) return total_loss({});
  if (result.loss.size() != 1 || loss_weight(result.loss) > 0) {
    tape.backward(result.loss);
    return total_loss(loss_of(result, loss_weight(result.loss)));
  }
  // The shard has no labels. One process would give its rows a gradient of zero, which moves a lazy table.
  const BatchLoss all = total_loss(loss_of(result, 0));
  if (all.loss_weight > 0) {
    const double weight = state_of(parameters).accumulation->loss_weight;
    tape.backward(with_loss_weight(result.loss * 0.0F, 1));
    state_of(parameters).accumulation->loss_weight = weight;
  }
  return all;
}

}  // namespace

// Every rank gets an equal part of the whole batch's weight, and its mean is scaled to keep weight × mean.
Tensor across_ranks(const Tensor& mean) {
  if (mean.size() != 1) throw Error("across_ranks: the loss must be a scalar, not {}", mean.shape().str());
  if (!sums_across_ranks) return mean;
  const double own = loss_weight(mean);
  const ShardMessage all = sum_over_ranks({.ranks_with_term = 1, .term_weight = own});
  const double part = all.term_weight / all.ranks_with_term;
  return part == 0 ? mean : with_loss_weight(mean * static_cast<float>(own / part), part);
}

BatchLoss detail::forward_backward(Parameters& parameters, const Objective& objective, Index epoch, Index i) {
  if (rank_count() == 1) return train_on_whole_batch(parameters, objective, epoch, i);
  if (const BatchLoss losses = train_on_shard(parameters, objective, epoch, i); losses.loss_weight > 0)
    return losses;
  // No shard had labels. The batch may have some without tokens, or the loss another term, so rank 0 takes it
  // whole.
  return total_loss(this_rank() == 0 ? train_on_whole_batch(parameters, objective, epoch, i) : BatchLoss{});
}

void detail::check_shard(Parameters& parameters, const Objective& objective, Index epoch, Index i) {
  const ShardScope shard(parameters, /*sums=*/false);
  Tape tape(parameters, {.check_finite = true});
  const Objective::Result result = objective.forward(epoch, i, this_rank(), rank_count());
  if (result.loss.defined()) tape.backward(result.loss);
}

}  // namespace heed::optim
