#include <algorithm>
#include <bit>
#include <heed/core/error.hpp>
#include <heed/core/random.hpp>
#include <heed/datasets/vocabulary.hpp>
#include <numeric>
#include <utility>

namespace heed::datasets {
namespace {

constexpr std::string_view unknown_entry = "<unk>";

std::uint32_t entry_hash(std::string_view text) {
  const std::uint64_t hash = fnv1a(text);
  return static_cast<std::uint32_t>(hash ^ (hash >> 32));
}

void check_entry(Id id, Id size) {
  if (id < 0 || id >= size) throw Error("vocabulary: there is no id {} among {} entries", id, size);
}

}  // namespace

Vocabulary::Vocabulary(Unknown unknown) : unknown_(unknown) {
  resize_table(0);
  if (unknown == Unknown::yes) add(unknown_entry, 0);
}

Vocabulary::Vocabulary(std::vector<std::string> entries, Unknown unknown)
    : entries_(std::move(entries)), counts_(entries_.size()), unknown_(unknown) {
  if (unknown == Unknown::yes && (entries_.empty() || entries_[0] != unknown_entry)) {
    throw Error("vocabulary: the first entry must be {}", unknown_entry);
  }
  resize_table(entries_.size());
  for (Id id = 0; id < size(); ++id) {
    const std::uint32_t hash = entry_hash(entries_[id]);
    Slot& slot = slots_[slot_of(entries_[id], hash)];
    if (slot.id != no_label) throw Error("vocabulary: entries {} and {} are the same", slot.id, id);
    slot = {hash, id};
  }
}

// The slot that holds `text`, or the free one where it belongs.
std::size_t Vocabulary::slot_of(std::string_view text, std::uint32_t hash) const {
  const std::size_t mask = slots_.size() - 1;
  for (std::size_t i = hash & mask;; i = (i + 1) & mask) {
    const Slot& slot = slots_[i];
    if (slot.id == no_label || (slot.hash == hash && entries_[slot.id] == text)) return i;
  }
}

void Vocabulary::resize_table(std::size_t entries) {
  const auto old = std::exchange(slots_, std::vector<Slot>(std::bit_ceil((2 * entries) + 16)));
  for (const Slot& slot : old) {
    if (slot.id != no_label) slots_[slot_of(entries_[slot.id], slot.hash)] = slot;
  }
}

Id Vocabulary::add(std::string_view text, Index count) {
  if (2 * entries_.size() >= slots_.size()) resize_table(entries_.size());
  const std::uint32_t hash = entry_hash(text);
  Slot& slot = slots_[slot_of(text, hash)];
  if (slot.id == no_label) {
    entries_.emplace_back(text);
    counts_.push_back(0);
    slot = {hash, size() - 1};
  }
  counts_[slot.id] += count;
  return slot.id;
}

Vocabulary Vocabulary::by_frequency(Index min_count) const {
  std::vector<Id> order(entries_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](Id id) { return std::pair(-counts_[id], id); });
  Vocabulary result(unknown_);
  result.resize_table(entries_.size());
  for (const Id id : order) {
    if (counts_[id] >= min_count) result.add(entries_[id], counts_[id]);
  }
  return result;
}

Id Vocabulary::id(std::string_view text) const {
  const Id found = slots_[slot_of(text, entry_hash(text))].id;
  return found == no_label && unknown_ == Unknown::yes ? 0 : found;
}

bool Vocabulary::contains(std::string_view text) const {
  return slots_[slot_of(text, entry_hash(text))].id != no_label;
}

const std::string& Vocabulary::operator[](Id id) const {
  check_entry(id, size());
  return entries_[id];
}

Index Vocabulary::count(Id id) const {
  check_entry(id, size());
  return counts_[id];
}

}  // namespace heed::datasets
