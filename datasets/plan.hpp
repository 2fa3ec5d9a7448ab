#pragma once

#include <cstdint>
#include <heed/core/lengths.hpp>
#include <iterator>
#include <memory>
#include <span>
#include <vector>

// How examples of any kind are grouped into batches. Each function depends on its arguments alone, so a run
// that resumes, and every rank of it, makes the same plan.
namespace heed::datasets {

/// One rank's slice of the `examples` of a batch, with about an equal share of the tokens. It may be empty.
/// Throws unless `rank` is in [0, ranks).
std::span<const Index> rank_share(std::span<const Index> examples, const Lengths& lengths, int rank,
                                  int ranks);

namespace detail {

struct PlanOptions {
  Index tokens = 600;  // the budget of a batch; an empty example counts as one token
  bool shuffle = true;
  std::uint64_t seed = 1;
};

/// The example numbers of each batch of an epoch. An example longer than the budget gets a batch of its own.
/// Throws unless the budget is positive.
std::vector<std::vector<Index>> plan_batches(const Lengths& lengths, const PlanOptions& options, Index epoch);

/// The tokens [begin, end) of a sequence. The window predicts [own_begin, own_end); the rest is context.
struct Window {
  Index begin = 0;
  Index end = 0;
  Index own_begin = 0;
  Index own_end = 0;
};

/// Covers a sequence with windows of at most `limit` tokens, so that exactly one owns each token, and sees at
/// least `context` tokens on either side of it where the sequence has them. A sequence that fits, even an
/// empty one, gets one window. Throws unless 0 ≤ 2·context < limit.
std::vector<Window> windows(Index length, Index limit, Index context = 0);

/// Says which examples go into each batch. It caches the plan of the epoch that was last asked for. Any
/// thread may ask, and copies share the plan.
class BatchPlan {
 public:
  BatchPlan(Lengths lengths, const PlanOptions& options);

  Index count(Index epoch) const;
  /// One rank's share of batch `i`. Throws if there is no such batch or rank.
  std::vector<Index> examples(Index epoch, Index i, int rank, int ranks) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// Walks over the batches of some epochs, making each when it is read.
template <class Source, class Batch>
class BatchIterator {
 public:
  using value_type = Batch;
  using difference_type = std::ptrdiff_t;

  BatchIterator(const Source& source, Index epochs) : source_(&source), epochs_(epochs) {}

  Index epochs() const { return epochs_; }
  Batch operator*() const { return source_->batch(epoch_, i_); }
  BatchIterator& operator++() {
    if (++i_ == source_->count(epoch_)) {
      i_ = 0;
      ++epoch_;
    }
    return *this;
  }
  void operator++(int) { ++*this; }
  bool operator==(std::default_sentinel_t /*end*/) const {
    return epoch_ >= epochs_ || source_->count(epoch_) == 0;
  }

 private:
  const Source* source_;
  Index epochs_;
  Index epoch_ = 0;
  Index i_ = 0;
};

}  // namespace detail

}  // namespace heed::datasets
