#pragma once

#include <cstdint>
#include <heed/core/archive.hpp>
#include <span>
#include <vector>

namespace heed::tasks::detail {

/// Which texts a model may have learned from, by their datasets::detail::text_hash: a Bloom filter with one
/// bit for each. It never misses a text, and claims an eighth or more of all others, so no text can be looked
/// up in it.
class SeenTexts {
 public:
  SeenTexts() = default;
  /// A model of Heed 0.2 may have seen any text, and a published one counts as having seen none of the
  /// user's.
  explicit SeenTexts(const Archive& model);
  void store(Archive& model) const;

  bool may_hold(std::uint64_t hash) const;
  /// About how many of these it really holds; 0 unless that is clearly more than luck.
  double count_among(std::span<const std::uint64_t> hashes) const;
  void add(std::span<const std::uint64_t> hashes);

  /// About how many texts it holds.
  Index size() const { return size_; }
  bool holds_all() const { return share_of_set_bits() == 1; }

 private:
  std::uint64_t place_of(std::uint64_t hash) const;
  double share_of_set_bits() const;

  std::vector<std::int64_t> bits_{0};  // a power of two of them
  Index size_ = 0;
};

}  // namespace heed::tasks::detail
