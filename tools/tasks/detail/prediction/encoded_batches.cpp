#include <heed/core/random.hpp>
#include <heed/tasks/detail/prediction/encoded_batches.hpp>

namespace heed::tasks::detail {
namespace {

constexpr Index most_encoded_values = 24'000'000;

std::uint64_t hash_of_inputs(const datasets::Batch& batch, std::uint64_t hash) {
  const auto add = [&](std::uint64_t number) { hash = Random(hash ^ number).next(); };
  for (const Ids* list : {&batch.ids, &batch.features, &batch.segments}) {
    add(list->size());
    for (const Id id : *list) add(id);
  }
  for (Index i = 0; i < batch.lengths.size(); ++i) add(batch.lengths[i]);
  return hash;
}

}  // namespace

Tensor EncodedBatches::get(const datasets::Batch& batch, int variant, const std::function<Tensor()>& encode) {
  const std::uint64_t hash = hash_of_inputs(batch, Random(variant).next());
  std::unique_lock lock(mutex_);
  if (const auto found = by_hash_.find(hash); found != by_hash_.end()) return found->second;
  lock.unlock();
  Tensor encoded = encode();
  lock.lock();
  if ((values_ += encoded.size()) <= most_encoded_values) by_hash_.emplace(hash, encoded);
  return encoded;
}

}  // namespace heed::tasks::detail
