#pragma once

#include <cstdint>
#include <heed/core/tensor.hpp>
#include <iterator>
#include <string_view>
#include <utility>

namespace heed {

/// 64-bit FNV-1a. Checkpoints depend on its values, so it never changes.
constexpr std::uint64_t fnv1a(std::string_view bytes, std::uint64_t state = 0xCBF29CE484222325) {
  for (const char byte : bytes) state = (state ^ static_cast<unsigned char>(byte)) * 0x100000001B3;
  return state;
}

/// SplitMix64 random numbers. Unlike <random>'s distributions, they are the same with every compiler.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  /// An independent stream for each `key`, as in `Random(seed).fork(epoch)`. This one does not advance.
  Random fork(std::uint64_t key) const { return Random(Random(Random(state_).next() ^ key).next()); }

  /// 64 random bits.
  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9E3779B97F4A7C15;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
    return bits ^ (bits >> 31);
  }
  /// In [0, count). Throws unless `count` is positive.
  Index below(Index count);
  /// In [0, 1).
  float uniform() { return static_cast<float>(next() >> 40) * 0x1p-24F; }
  /// With mean 0 and deviation 1.
  float normal();

  /// In [low, high).
  Tensor uniform(const Shape& shape, float low, float high);
  Tensor normal(const Shape& shape, float deviation = 1);

  /// Puts a vector, or another range with random access, in a random order.
  template <class Items>
  void shuffle(Items& items) {
    using std::swap;
    for (Index i = std::ssize(items) - 1; i > 0; --i) swap(items.begin()[i], items.begin()[below(i + 1)]);
  }

 private:
  std::uint64_t state_;
};

}  // namespace heed
