// Each sequence has a slot of `capacity_` rows, which it fills in place. When a beam search goes on with a
// sequence, it keeps its slot; only one that branches is copied.
#include <algorithm>
#include <heed/autograd/tape.hpp>
#include <heed/core/detail/storage.hpp>
#include <heed/core/error.hpp>
#include <heed/nn/decoder.hpp>
#include <numeric>

namespace heed::nn {
namespace {

std::vector<Id> counting(Index count, Index first = 0) {
  std::vector<Id> numbers(count);
  std::iota(numbers.begin(), numbers.end(), static_cast<Id>(first));
  return numbers;
}

/// Sets rows `to` of `table` to rows `from` of `source`: in place, unless a tape or another cache has it too.
void put_rows(Tensor& table, const std::vector<Id>& to, const Tensor& source, const std::vector<Id>& from) {
  const Index width = table.shape()[1];
  if (!is_recorded({table, source}) && heed::detail::TensorAccess::is_sole_owner(table)) {
    float* rows = table.mutable_data();
    for (std::size_t i = 0; i < to.size(); ++i)
      std::copy_n(source.data() + (from[i] * width), width, rows + (to[i] * width));
    return;
  }
  std::vector<Id> chosen = counting(table.shape()[0]);
  for (std::size_t i = 0; i < to.size(); ++i) chosen[to[i]] = static_cast<Id>(chosen.size()) + from[i];
  table = gather(concatenate({table, source}, 0), 0, std::move(chosen));
}

}  // namespace

void DecoderCache::reserve(Index slots, Index capacity) {
  if (slots == slot_count_ && capacity == capacity_) return;
  const auto grow = [&](Tensor& table) {
    const Index width = table.shape()[1];
    const Tensor longer = concatenate({reshape(table, {slot_count_, capacity_, width}),
                                       Tensor::zeros({slot_count_, capacity - capacity_, width})},
                                      1);
    table = concatenate({reshape(longer, {slot_count_ * capacity, width}),
                         Tensor::zeros({(slots - slot_count_) * capacity, width})},
                        0);
  };
  for (Layer& layer : layers_) {
    grow(layer.keys);
    grow(layer.values);
  }
  slot_count_ = slots;
  capacity_ = capacity;
}

Tensor DecoderCache::attend(std::size_t layer, const Tensor& q, const Tensor& k, const Tensor& v,
                            const AttentionOptions& options) {
  if (length_ == capacity_) reserve(slot_count_, std::max<Index>(16, 2 * capacity_));
  Layer& past = layers_[layer];
  std::vector<Id> new_rows = slots_;
  for (Id& row : new_rows) row = static_cast<Id>((row * capacity_) + length_);
  put_rows(past.keys, new_rows, k, counting(sequences()));
  put_rows(past.values, new_rows, v, counting(sequences()));

  std::vector<Id> in_slot_order = counting(sequences());
  std::ranges::sort(in_slot_order, {}, [&](Id sequence) { return slots_[sequence]; });
  // To attention, the unused rows between two slots are a sequence without queries.
  std::vector<Index> queries;
  std::vector<Index> keys;
  std::vector<Id> places(sequences());
  Index row = 0;
  for (Id place = 0; const Id sequence : in_slot_order) {
    places[sequence] = place++;
    queries.insert(queries.end(), {0, 1});
    keys.insert(keys.end(), {(slots_[sequence] * capacity_) - row, length_ + 1});
    row = new_rows[sequence] + 1;
  }
  queries.push_back(0);
  keys.push_back((slot_count_ * capacity_) - row);
  const Tensor attended =
      cross_attention(gather(q, 0, std::move(in_slot_order)), past.keys, past.values, queries, keys, options);
  return gather(attended, 0, std::move(places));
}

void DecoderCache::select(const Ids& sequences) {
  for (const Id sequence : sequences) {
    if (sequence >= 0 && sequence < this->sequences()) continue;
    throw Error("decoder: there is no sequence {} among the {} of the cache", sequence, this->sequences());
  }
  select_slots(sequences);
  select_memories(sequences);
}

void DecoderCache::select_slots(const Ids& sequences) {
  reserve(std::max(slot_count_, sequences.size()), capacity_);
  std::vector<int> users(slot_count_);
  for (const Id sequence : sequences) ++users[slots_[sequence]];
  std::vector<Id> slots;
  std::vector<Id> from;
  std::vector<Id> to;
  for (Id unused = 0; const Id sequence : sequences) {
    const Id own = slots.emplace_back(slots_[sequence]);
    if (users[own] == 1) continue;
    --users[own];
    while (users[unused] > 0) ++unused;
    slots.back() = unused++;
    std::ranges::copy(counting(length_, own * capacity_), std::back_inserter(from));
    std::ranges::copy(counting(length_, slots.back() * capacity_), std::back_inserter(to));
  }
  slots_ = std::move(slots);
  for (Layer& layer : layers_) {
    for (Tensor* table : {&layer.keys, &layer.values}) put_rows(*table, to, *table, from);
  }
}

void DecoderCache::select_memories(const Ids& sequences) {
  std::vector<Id> memory_of;
  for (Id i = 0; i < queries_.size(); ++i) memory_of.insert(memory_of.end(), queries_[i], i);

  // Neighbours that share a memory, as the beams of a sentence do, attend to one copy of it.
  std::vector<Id> memories;
  std::vector<Index> queries;
  for (const Id sequence : sequences) {
    if (memories.empty() || memories.back() != memory_of[sequence]) {
      memories.push_back(memory_of[sequence]);
      queries.push_back(0);
    }
    ++queries.back();
  }
  queries_ = queries;
  if (memories == counting(memory_lengths_.size())) return;

  std::vector<Id> kept_rows;
  std::vector<Index> lengths;
  for (const Id memory : memories) {
    lengths.push_back(memory_lengths_[memory]);
    std::ranges::copy(counting(lengths.back(), memory_lengths_.start(memory)), std::back_inserter(kept_rows));
  }
  memory_lengths_ = lengths;
  const Ids rows(std::move(kept_rows));
  for (Layer& layer : layers_) {
    layer.memory = {gather(layer.memory.keys, 0, rows), gather(layer.memory.values, 0, rows),
                    memory_lengths_};
  }
}

}  // namespace heed::nn
