// Each sequence has a slot of `capacity_` rows, which it fills in place. When a beam search goes on with a
// sequence, it keeps its slot; only one that branches is copied.
#include <algorithm>
#include <heed/autograd/detail/op_support.hpp>
#include <heed/core/detail/storage.hpp>
#include <heed/core/error.hpp>
#include <heed/nn/cache.hpp>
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

void KeyValueCache::reserve(Index slots, Index capacity) {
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
  grow(keys_);
  grow(values_);
  slot_count_ = slots;
  capacity_ = capacity;
}

Tensor KeyValueCache::attend(const Tensor& q, const Tensor& k, const Tensor& v, const Lengths& lengths,
                             const AttentionOptions& options) {
  for (const Tensor* x : {&q, &k, &v}) heed::detail::require_sequences("cache", *x, lengths);
  const Index added = lengths.longest();
  if (lengths.total() != added * lengths.size())
    throw Error("cache: every sequence must get the same number of tokens");
  if (length_ == 0) {
    *this = {};
    keys_ = Tensor::empty({0, k.shape()[1]});
    values_ = Tensor::empty({0, v.shape()[1]});
    slots_ = counting(slot_count_ = lengths.size());
  }
  if (lengths.size() != std::ssize(slots_) || k.shape()[1] != keys_.shape()[1] ||
      v.shape()[1] != values_.shape()[1]) {
    throw Error("cache: keys {} of {} sequences do not fit those so far, of width {} and {} sequences",
                k.shape().str(), lengths.size(), keys_.shape()[1], slots_.size());
  }
  if (length_ + added > capacity_)
    reserve(slot_count_, std::max<Index>({16, 2 * capacity_, length_ + added}));
  std::vector<Id> new_rows;
  for (const Id slot : slots_)
    std::ranges::copy(counting(added, (slot * capacity_) + length_), std::back_inserter(new_rows));
  put_rows(keys_, new_rows, k, counting(lengths.total()));
  put_rows(values_, new_rows, v, counting(lengths.total()));

  std::vector<Id> in_slot_order = counting(lengths.total());
  std::ranges::sort(in_slot_order, {}, [&](Id token) { return new_rows[token]; });
  std::vector<Id> places(lengths.total());
  for (Id place = 0; const Id token : in_slot_order) places[token] = place++;
  // To attention, the unused rows between two slots are a sequence without queries.
  std::vector<Index> queries;
  std::vector<Index> keys;
  Index row = 0;
  for (Index first = 0; first < lengths.total(); first += added) {
    const Index start = new_rows[in_slot_order[first]] - length_;
    queries.insert(queries.end(), {0, added});
    keys.insert(keys.end(), {start - row, length_ + added});
    row = start + length_ + added;
  }
  queries.push_back(0);
  keys.push_back((slot_count_ * capacity_) - row);
  AttentionOptions sorted = options;
  if (options.bias.rank() >= 2 && options.bias.shape()[-2] == lengths.total())
    sorted.bias = gather(options.bias, -2, in_slot_order);
  const Tensor attended =
      cross_attention(gather(q, 0, std::move(in_slot_order)), keys_, values_, queries, keys, sorted);
  length_ += added;
  return gather(attended, 0, std::move(places));
}

void KeyValueCache::select(const Ids& sequences) {
  if (length_ == 0) return;
  for (const Id sequence : sequences) {
    if (sequence < 0 || sequence >= std::ssize(slots_))
      throw Error("cache: there is no sequence {} among its {}", sequence, slots_.size());
  }
  if (std::ranges::equal(sequences, counting(std::ssize(slots_)))) return;  // as in greedy search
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
  for (Tensor* table : {&keys_, &values_}) put_rows(*table, to, *table, from);
}

}  // namespace heed::nn
