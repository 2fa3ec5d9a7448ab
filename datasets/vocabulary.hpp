#pragma once

#include <cstdint>
#include <heed/core/ids.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace heed::datasets {

/// Numbers strings from 0 in the order in which they were added, and counts them.
class Vocabulary {
 public:
  /// With `Unknown::yes`, id 0 is the entry "<unk>" and stands for every string that is missing.
  enum class Unknown : bool { no, yes };

  explicit Vocabulary(Unknown unknown = Unknown::no);
  /// Rebuilds a vocabulary from its `entries()`, with counts of 0. Throws if an entry is repeated, or if the
  /// unknown entry is asked for and does not come first.
  explicit Vocabulary(std::vector<std::string> entries, Unknown unknown = Unknown::no);

  /// Counts `text`, adding it if it is new, and returns its id.
  Id add(std::string_view text, Index count = 1);
  /// The entries counted at least `min_count` times, most frequent first; ties keep their order.
  Vocabulary by_frequency(Index min_count = 1) const;

  /// The id of `text`. If it is missing: 0 when there is an unknown entry, else `no_label`.
  Id id(std::string_view text) const;
  bool contains(std::string_view text) const;
  /// These two throw if there is no such id.
  const std::string& operator[](Id id) const;
  Index count(Id id) const;

  Id size() const { return static_cast<Id>(entries_.size()); }
  const std::vector<std::string>& entries() const { return entries_; }
  /// Lets a vocabulary be saved as it is.
  operator const std::vector<std::string>&() const { return entries_; }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    Id id = no_label;
  };
  std::size_t slot_of(std::string_view text, std::uint32_t hash) const;
  void resize_table(std::size_t entries);

  std::vector<std::string> entries_;
  std::vector<Index> counts_;
  std::vector<Slot> slots_;  // open addressing, so that loading allocates once and not for every word
  Unknown unknown_;
};

}  // namespace heed::datasets
