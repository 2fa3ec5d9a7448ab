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

Ids KeyValueCache::positions(const Lengths& added) const {
  std::vector<Id> all;
  for (Index i = 0; i < added.size(); ++i)
    std::ranges::copy(counting(added[i], i < std::ssize(lengths_) ? lengths_[i] : 0),
                      std::back_inserter(all));
  return all;
}

Tensor KeyValueCache::attend(const Tensor& q, const Tensor& k, const Tensor& v, const Lengths& lengths,
                             const AttentionOptions& options) {
  for (const Tensor* x : {&q, &k, &v}) heed::detail::require_sequences("cache", *x, lengths);
  if (length() == 0) {
    *this = {};
    keys_ = Tensor::empty({0, k.shape()[1]});
    values_ = Tensor::empty({0, v.shape()[1]});
    slots_ = counting(slot_count_ = lengths.size());
    lengths_.resize(slots_.size());
  }
  if (lengths.size() != std::ssize(slots_) || k.shape()[1] != keys_.shape()[1] ||
      v.shape()[1] != values_.shape()[1]) {
    throw Error("cache: keys {} of {} sequences do not fit those so far, of width {} and {} sequences",
                k.shape().str(), lengths.size(), keys_.shape()[1], slots_.size());
  }
  std::vector<Index> grown = lengths_;
  Index longest = 0;
  for (Index i = 0; i < lengths.size(); ++i) longest = std::max(longest, grown[i] += lengths[i]);
  if (longest > capacity_) reserve(slot_count_, std::max<Index>({16, 2 * capacity_, longest}));
  std::vector<Id> new_rows;
  for (Index i = 0; i < lengths.size(); ++i)
    std::ranges::copy(counting(lengths[i], (slots_[i] * capacity_) + lengths_[i]),
                      std::back_inserter(new_rows));
  put_rows(keys_, new_rows, k, counting(lengths.total()));
  put_rows(values_, new_rows, v, counting(lengths.total()));

  std::vector<Id> in_slot_order = counting(lengths.total());
  std::ranges::sort(in_slot_order, {}, [&](Id token) { return new_rows[token]; });
  std::vector<Id> places(lengths.total());
  for (Id place = 0; const Id token : in_slot_order) places[token] = place++;
  // To attention, the unused rows of a slot are a sequence without queries.
  std::vector<Index> queries(2 * slot_count_);
  std::vector<Index> keys(2 * slot_count_);
  for (Index i = 0; i < lengths.size(); ++i) {
    queries[2 * Index{slots_[i]}] = lengths[i];
    keys[2 * Index{slots_[i]}] = grown[i];
  }
  for (Index slot = 0; slot < slot_count_; ++slot) keys[(2 * slot) + 1] = capacity_ - keys[2 * slot];
  AttentionOptions sorted = options;
  if (options.bias.rank() >= 2 && options.bias.shape()[-2] == lengths.total())
    sorted.bias = gather(options.bias, -2, in_slot_order);
  const Tensor attended =
      cross_attention(gather(q, 0, std::move(in_slot_order)), keys_, values_, queries, keys, sorted);
  lengths_ = std::move(grown);
  return gather(attended, 0, std::move(places));
}

void KeyValueCache::check_sequence(Id sequence) const {
  if (sequence < 0 || sequence >= std::ssize(slots_))
    throw Error("cache: there is no sequence {} among its {}", sequence, slots_.size());
}

void KeyValueCache::clear(Id sequence) {
  check_sequence(sequence);
  lengths_[sequence] = 0;
}

void KeyValueCache::select(const Ids& sequences) {
  if (length() == 0) return;
  for (const Id sequence : sequences) check_sequence(sequence);
  if (std::ranges::equal(sequences, counting(std::ssize(slots_)))) return;  // as in greedy search
  reserve(std::max(slot_count_, sequences.size()), capacity_);
  std::vector<int> users(slot_count_);
  for (const Id sequence : sequences) ++users[slots_[sequence]];
  std::vector<Id> slots;
  std::vector<Index> lengths;
  std::vector<Id> from;
  std::vector<Id> to;
  for (Id unused = 0; const Id sequence : sequences) {
    const Id own = slots.emplace_back(slots_[sequence]);
    const Index length = lengths.emplace_back(lengths_[sequence]);
    if (users[own] == 1) continue;
    --users[own];
    while (users[unused] > 0) ++unused;
    slots.back() = unused++;
    std::ranges::copy(counting(length, own * capacity_), std::back_inserter(from));
    std::ranges::copy(counting(length, slots.back() * capacity_), std::back_inserter(to));
  }
  slots_ = std::move(slots);
  lengths_ = std::move(lengths);
  for (Tensor* table : {&keys_, &values_}) put_rows(*table, to, *table, from);
}

}  // namespace heed::nn
