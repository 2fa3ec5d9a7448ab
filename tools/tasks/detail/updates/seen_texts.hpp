#pragma once

#include <heed/core/archive.hpp>
#include <heed/tasks/detail/bloom_filter.hpp>
#include <span>
#include <vector>

namespace heed::tasks::detail {

/// Which texts a model may have learned from: a Bloom filter with one bit for each `text_hash`. It never
/// misses a text. It also matches an eighth or more of all others, so it gives no text away.
class SeenTexts {
 public:
  SeenTexts() = default;
  /// A model of Heed 0.2 may have seen any text. A published one counts as having seen none of the user's.
  explicit SeenTexts(const Archive& model);
  void store(Archive& model) const;

  bool may_hold(std::uint64_t hash) const { return filter_.may_hold(hash); }
  /// About how many of these it really holds; 0 unless the matches clearly exceed the false positives.
  double count_among(std::span<const std::uint64_t> hashes) const;
  void add(std::span<const std::uint64_t> hashes);

  /// About how many texts it holds.
  Index size() const { return size_; }
  bool holds_all() const { return filter_.fill_ratio() == 1; }

 private:
  BloomFilter<1> filter_;
  Index size_ = 0;
};

}  // namespace heed::tasks::detail
