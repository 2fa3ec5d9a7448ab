#include <algorithm>
#include <heed/autograd/detail/variable.hpp>
#include <heed/autograd/ops.hpp>
#include <heed/autograd/tape.hpp>
#include <heed/core/detail/collectives.hpp>
#include <heed/core/ranks.hpp>
#include <heed/optim/across_ranks.hpp>
#include <heed/optim/detail/share.hpp>

namespace heed::optim {

using heed::detail::state_of;

namespace {

namespace collective = heed::detail::collective;

thread_local bool ranks_are_listening = false;  // to across_ranks

/// While one exists, this rank's tapes draw noise of their own.
class OwnShare {
 public:
  OwnShare(Parameters& parameters, bool others_listen) : set_(state_of(parameters)) {
    set_.rank = this_rank();
    ranks_are_listening = others_listen;
  }
  ~OwnShare() {
    set_.rank = 0;
    ranks_are_listening = false;
  }
  OwnShare(const OwnShare&) = delete;
  OwnShare& operator=(const OwnShare&) = delete;

 private:
  heed::detail::ParameterSet& set_;
};

/// A rank that is done with its share, or has none, cannot know how often the others will call across_ranks.
/// So both kinds of news travel in one message, which is summed until no rank has a term left.
struct ShareNews {
  double ranks_with_term = 0;
  double term_weight = 0;
  detail::Tally tally{};
};

ShareNews summed_news(const ShareNews& own) {
  const detail::Tally& tally = own.tally;
  collective::Numbers all{};
  for (const collective::Numbers& of_rank :
       collective::gather({own.ranks_with_term, own.term_weight, tally.loss_sum, tally.loss_weight,
                           tally.unweighted_sum, static_cast<double>(tally.tokens)})) {
    std::ranges::transform(all, of_rank, all.begin(), std::plus());
  }
  return {all[0], all[1], {all[2], all[3], all[4], static_cast<Index>(all[5])}};
}

detail::Tally summed_tally(const detail::Tally& own) {
  while (true) {
    const ShareNews all = summed_news({.tally = own});
    if (all.ranks_with_term == 0) return all.tally;
  }
}

detail::Tally tally_of(const detail::Job::Result& result) {
  const double loss = result.loss.item();
  const double weight = loss_weight(result.loss);
  return {.loss_sum = weight * loss, .loss_weight = weight, .unweighted_sum = loss, .tokens = result.tokens};
}

detail::Tally learn_whole_batch(Parameters& parameters, const detail::Job& job, Index epoch, Index i) {
  Tape tape(parameters);
  const detail::Job::Result result = job.forward(epoch, i, 0, 1);
  tape.backward(result.loss);
  return tally_of(result);
}

detail::Tally learn_together(Parameters& parameters, const detail::Job& job, Index epoch, Index i) {
  const OwnShare share(parameters, /*others_listen=*/true);
  Tape tape(parameters);
  const detail::Job::Result result = job.forward(epoch, i, this_rank(), rank_count());
  if (result.tokens == 0) return summed_tally({});
  if (result.loss.size() != 1 || loss_weight(result.loss) > 0) {
    tape.backward(result.loss);
    return summed_tally(tally_of(result));
  }
  // In one process the rows that an unlabelled share uses would get a gradient of zero, which moves a lazy
  // table.
  const detail::Tally all = summed_tally(tally_of(result));
  if (all.loss_weight > 0) {
    const double weight = state_of(parameters).account->loss_weight;
    tape.backward(with_loss_weight(result.loss * 0.0F, 1));
    state_of(parameters).account->loss_weight = weight;
  }
  return all;
}

}  // namespace

// Every rank gets an equal part of the whole batch's weight, and its mean is scaled to keep weight × mean.
Tensor across_ranks(const Tensor& mean) {
  if (mean.size() != 1) throw Error("across_ranks: the loss must be a scalar, not {}", mean.shape().str());
  if (!ranks_are_listening) return mean;
  const double own = loss_weight(mean);
  const ShareNews all = summed_news({.ranks_with_term = 1, .term_weight = own});
  const double part = all.term_weight / all.ranks_with_term;
  return part == 0 ? mean : with_loss_weight(mean * static_cast<float>(own / part), part);
}

detail::Tally detail::learn_share(Parameters& parameters, const Job& job, Index epoch, Index i) {
  if (rank_count() == 1) return learn_whole_batch(parameters, job, epoch, i);
  if (const Tally tally = learn_together(parameters, job, epoch, i); tally.tokens > 0) return tally;
  // Every share looked empty. A batch without tokens may still have labels, so rank 0 takes it whole.
  return summed_tally(this_rank() == 0 ? learn_whole_batch(parameters, job, epoch, i) : Tally{});
}

void detail::check_share(Parameters& parameters, const Job& job, Index epoch, Index i) {
  const OwnShare share(parameters, /*others_listen=*/false);
  Tape tape(parameters, {.check_finite = true});
  const Job::Result result = job.forward(epoch, i, this_rank(), rank_count());
  if (result.loss.defined()) tape.backward(result.loss);
}

}  // namespace heed::optim
