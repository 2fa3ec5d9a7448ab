#pragma once

#include <bit>
#include <heed/core/random.hpp>
#include <vector>

namespace heed::tasks::detail {

/// A set of hashes that never misses a member, and matches some others by chance. A hash sets `probes` bits,
/// up to four, in the same word, so that a lookup is one read from memory.
template <int probes>
struct BloomFilter {
  std::vector<std::int64_t> words{0};  // a power of two of them

  bool is_sound() const { return std::has_single_bit(words.size()); }
  Index bits() const { return 64 * std::ssize(words); }

  bool may_hold(std::uint64_t hash) const {
    const auto [word, mask] = locate(hash);
    return (words[word] & mask) == mask;
  }

  void add(std::uint64_t hash) {
    const auto [word, mask] = locate(hash);
    words[word] |= mask;
  }

  double fill_ratio() const {
    double set = 0;
    for (const std::int64_t word : words) set += std::popcount(static_cast<std::uint64_t>(word));
    return set / static_cast<double>(bits());
  }

  /// It grows by repeating its bits, which keeps every member.
  void grow_to(Index least_bits) {
    for (std::vector<std::int64_t> half; bits() < least_bits;) {
      half = words;
      words.insert(words.end(), half.begin(), half.end());
    }
  }

  /// The reverse, which keeps them too.
  void halve() {
    const std::size_t half = words.size() / 2;
    for (std::size_t i = 0; i < half; ++i) words[i] |= words[half + i];
    words.resize(half);
  }

 private:
  std::pair<std::size_t, std::int64_t> locate(std::uint64_t hash) const {
    const std::uint64_t mixed = Random(hash).next();
    std::uint64_t mask = std::uint64_t{1} << (mixed % 64);
    for (int probe = 1; probe < probes; ++probe)
      mask |= std::uint64_t{1} << ((mixed >> (64 - (6 * probe))) % 64);
    return {(mixed / 64) & (words.size() - 1), static_cast<std::int64_t>(mask)};
  }
};

}  // namespace heed::tasks::detail
