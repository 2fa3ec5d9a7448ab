#include <algorithm>
#include <heed/core/error.hpp>
#include <heed/core/random.hpp>
#include <heed/datasets/plan.hpp>
#include <mutex>
#include <numeric>
#include <optional>

namespace heed::datasets {
namespace {

Index example_length(const Lengths& lengths, Index example) {
  if (example < 0 || example >= lengths.size()) {
    throw Error("batches: there is no example {} among {}", example, lengths.size());
  }
  return lengths[example];
}

}  // namespace

std::vector<std::vector<Index>> detail::plan_batches(const Lengths& lengths, const PlanOptions& options,
                                                     Index epoch) {
  if (options.tokens < 1) throw Error("batches: the budget must be positive, not {} tokens", options.tokens);
  std::vector<Index> order(lengths.size());
  std::iota(order.begin(), order.end(), 0);
  if (options.shuffle) Random(options.seed).fork(fnv1a("order")).fork(epoch).shuffle(order);

  std::vector<std::vector<Index>> plan;
  Index room = 0;
  for (const Index example : order) {
    const Index tokens = std::max<Index>(example_length(lengths, example), 1);
    if (tokens > room) {
      plan.emplace_back();
      room = options.tokens;
    }
    plan.back().push_back(example);
    room -= tokens;
  }
  return plan;
}

std::span<const Index> rank_share(std::span<const Index> examples, const Lengths& lengths, int rank,
                                  int ranks) {
  if (rank < 0 || rank >= ranks) throw Error("batches: there is no rank {} among {}", rank, ranks);
  Index total = 0;
  for (const Index example : examples) total += example_length(lengths, example);
  if (total == 0) return rank == 0 ? examples : examples.first(0);
  // An example goes to the rank in whose share of the tokens its middle lies. An empty one joins the next
  // that has tokens, or else the last, since the training loop skips a share without tokens.
  std::size_t begin = 0;
  std::size_t end = 0;
  Index before = 0;
  for (std::size_t i = 0; before < total; ++i) {
    const Index tokens = lengths[examples[i]];
    if (tokens == 0) continue;
    const Index owner = ((2 * before) + tokens) * ranks / (2 * total);
    before += tokens;
    const std::size_t dealt = before == total ? examples.size() : i + 1;
    if (owner < rank) begin = dealt;
    if (owner <= rank) end = dealt;
  }
  return examples.subspan(begin, end - begin);
}

std::vector<detail::Window> detail::windows(Index length, Index limit, Index context) {
  if (length < 0 || context < 0 || limit - context <= context) {
    throw Error("windows: cannot cover {} tokens with windows of {} and a context of {}", length, limit,
                context);
  }
  std::vector<Window> result;
  Index covered = 0;
  do {
    const Index begin = std::max<Index>(covered - context, 0);
    const Index end = begin + std::min(limit, length - begin);
    result.push_back({begin, end, covered, end == length ? length : end - context});
    covered = result.back().own_end;
  } while (covered < length);
  return result;
}

struct detail::BatchPlan::State {
  Lengths lengths;
  PlanOptions options;
  std::mutex mutex{};
  std::optional<Index> epoch{};
  std::vector<std::vector<Index>> batches{};

  /// Only under the mutex.
  const std::vector<std::vector<Index>>& of(Index wanted) {
    if (epoch != wanted) batches = plan_batches(lengths, options, wanted);
    epoch = wanted;
    return batches;
  }
};

detail::BatchPlan::BatchPlan(Lengths lengths, const PlanOptions& options)
    : state_(new State{std::move(lengths), options}) {}

Index detail::BatchPlan::count(Index epoch) const {
  const std::scoped_lock lock(state_->mutex);
  return std::ssize(state_->of(epoch));
}

std::vector<Index> detail::BatchPlan::examples(Index epoch, Index i, int rank, int ranks) const {
  const std::scoped_lock lock(state_->mutex);
  const auto& batches = state_->of(epoch);
  if (i < 0 || i >= std::ssize(batches)) {
    throw Error("batches: there is no batch {} among the {} of epoch {}", i, batches.size(), epoch);
  }
  const auto share = rank_share(batches[i], state_->lengths, rank, ranks);
  return {share.begin(), share.end()};
}

}  // namespace heed::datasets
