#include <algorithm>
#include <bit>
#include <cmath>
#include <heed/core/error.hpp>
#include <heed/core/random.hpp>
#include <heed/tasks/detail/settings.hpp>
#include <heed/tasks/detail/updates/seen_texts.hpp>

namespace heed::tasks::detail {

SeenTexts::SeenTexts(const Archive& model) {
  if (!model.contains("memory/seen_texts")) {
    constexpr Index typical_size = 2'000;
    bits_ = {!is_published(model) ? -1 : 0};
    size_ = typical_size;
    return;
  }
  bits_ = model.integers("memory/seen_texts");
  size_ = model.integer("memory/seen_count");
  if (!std::has_single_bit(bits_.size()) || size_ < 0 || size_ > 64 * std::ssize(bits_))
    throw Error("{}: memory/seen_texts does not fit memory/seen_count", model.source());
}

void SeenTexts::store(Archive& model) const {
  model.set("memory/seen_texts", bits_);
  model.set("memory/seen_count", size_);
}

std::uint64_t SeenTexts::bit_of(std::uint64_t hash) const {
  return Random(hash).next() % (64 * bits_.size());
}

bool SeenTexts::may_hold(std::uint64_t hash) const {
  const std::uint64_t bit = bit_of(hash);
  return ((static_cast<std::uint64_t>(bits_[bit / 64]) >> (bit % 64)) & 1U) != 0;
}

double SeenTexts::fill_ratio() const {
  double set = 0;
  for (const std::int64_t word : bits_) set += std::popcount(static_cast<std::uint64_t>(word));
  return set / static_cast<double>(64 * bits_.size());
}

double SeenTexts::count_among(std::span<const std::uint64_t> hashes) const {
  const double chance = fill_ratio();
  const auto all = static_cast<double>(hashes.size());
  const auto found = std::ranges::count_if(hashes, [&](std::uint64_t hash) { return may_hold(hash); });
  const double excess = static_cast<double>(found) - (chance * all);
  return excess > 4 * std::sqrt(all * chance * (1 - chance)) ? excess / (1 - chance) : 0;
}

void SeenTexts::add(std::span<const std::uint64_t> hashes) {
  size_ += std::ssize(hashes) - std::lround(count_among(hashes));
  // The filter grows by repeating its bits, which keeps every text that it holds.
  for (std::vector<std::int64_t> half; 64 * std::ssize(bits_) < 4 * size_;) {
    half = bits_;
    bits_.insert(bits_.end(), half.begin(), half.end());
  }
  for (const std::uint64_t hash : hashes) {
    const std::uint64_t bit = bit_of(hash);
    bits_[bit / 64] |= static_cast<std::int64_t>(std::uint64_t{1} << (bit % 64));
  }
}

}  // namespace heed::tasks::detail
