#pragma once

#include <heed/core/archive.hpp>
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

  bool may_hold(std::uint64_t hash) const;
  /// About how many of these it really holds; 0 unless the matches clearly exceed the false positives.
  double count_among(std::span<const std::uint64_t> hashes) const;
  void add(std::span<const std::uint64_t> hashes);

  /// About how many texts it holds.
  Index size() const { return size_; }
  bool holds_all() const { return fill_ratio() == 1; }

 private:
  std::uint64_t bit_of(std::uint64_t hash) const;
  double fill_ratio() const;

  std::vector<std::int64_t> bits_{0};  // a power of two of them
  Index size_ = 0;
};

}  // namespace heed::tasks::detail
