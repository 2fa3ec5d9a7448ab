#include <bit>
#include <cstring>
#include <heed/core/detail/collectives.hpp>
#include <heed/core/ranks.hpp>
#include <heed/optim/detail/long_phase.hpp>
#include <heed/tasks/detail/prediction/encoded_batches.hpp>

namespace heed::tasks::detail {
namespace {

constexpr Index most_encoded_values = 24'000'000;

std::uint64_t hash_of_inputs(const datasets::Batch& batch, std::uint64_t hash) {
  const auto add = [&](std::uint64_t number) { hash = Random(hash ^ number).next(); };
  for (const Ids* list : {&batch.ids, &batch.features, &batch.segments, &batch.hints}) {
    add(list->size());
    for (const Id id : *list) add(id);
  }
  for (Index i = 0; i < batch.lengths.size(); ++i) add(batch.lengths[i]);
  return hash;
}

}  // namespace

Tensor EncodedBatches::get(const Backbone& backbone, const datasets::Batch& batch, Unit unit) {
  const std::uint64_t hash = hash_of_inputs(batch, Random(static_cast<int>(unit)).next());
  std::unique_lock lock(mutex_);
  if (const auto found = by_hash_.find(hash); found != by_hash_.end()) return found->second;
  const bool is_for_another_rank =
      takes_own_share_ &&
      (std::cmp_not_equal(hash % rank_count(), this_rank()) || values_ * rank_count() > most_encoded_values);
  lock.unlock();
  const Backbone::Embedded embedded = backbone.embed(batch, unit);
  if (is_for_another_rank) return Tensor::zeros({backbone.encoded_rows(embedded), backbone.width()});
  Tensor encoded = backbone.encode(embedded);
  lock.lock();
  values_ += encoded.size();
  if (values_ <= most_encoded_values) by_hash_.emplace(hash, encoded);
  return encoded;
}

void EncodedBatches::fill_across_ranks(const std::function<void()>& scoring) {
  if (rank_count() == 1) return;
  takes_own_share_ = true;
  const bool is_whole = optim::detail::run_until_signal(scoring);
  takes_own_share_ = false;
  const auto of_ranks = heed::detail::collective::gather({is_whole ? 1.0 : 0.0});
  if (std::ranges::all_of(of_ranks, [](const auto& of_rank) { return of_rank[0] > 0; })) exchange();
}

// A batch travels as 32-bit words: its hash, its shape and its values.
void EncodedBatches::exchange() {
  std::vector<Id> own;
  for (const auto& [hash, encoded] : by_hash_) {
    own.insert(own.end(), {static_cast<Id>(hash >> 32U), static_cast<Id>(hash),
                           static_cast<Id>(encoded.shape()[0]), static_cast<Id>(encoded.shape()[1])});
    std::ranges::transform(encoded.values(), std::back_inserter(own),
                           [](float value) { return std::bit_cast<Id>(value); });
  }
  const std::vector<Id> all = heed::detail::collective::concatenate(own);
  values_ = std::ssize(all);
  for (const Id* next = all.data(); next != all.data() + all.size();) {
    Tensor encoded = Tensor::empty({next[2], next[3]});
    std::memcpy(encoded.mutable_data(), next + 4, encoded.values().size_bytes());
    by_hash_[(std::uint64_t{static_cast<std::uint32_t>(next[0])} << 32U) |
             static_cast<std::uint32_t>(next[1])] = encoded;
    next += 4 + encoded.size();
  }
}

}  // namespace heed::tasks::detail
