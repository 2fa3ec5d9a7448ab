#include <algorithm>
#include <cmath>
#include <heed/core/error.hpp>
#include <heed/tasks/detail/settings.hpp>
#include <heed/tasks/detail/updates/seen_texts.hpp>

namespace heed::tasks::detail {

SeenTexts::SeenTexts(const Archive& model) {
  if (!model.contains("memory/seen_texts")) {
    constexpr Index typical_size = 2'000;
    filter_.words = {!is_published(model) ? -1 : 0};
    size_ = typical_size;
    return;
  }
  filter_.words = model.integers("memory/seen_texts");
  size_ = model.integer("memory/seen_count");
  if (!filter_.is_sound() || size_ < 0 || size_ > filter_.bits())
    throw Error("{}: memory/seen_texts does not fit memory/seen_count", model.source());
}

void SeenTexts::store(Archive& model) const {
  model.set("memory/seen_texts", filter_.words);
  model.set("memory/seen_count", size_);
}

double SeenTexts::count_among(std::span<const std::uint64_t> hashes) const {
  const double chance = filter_.fill_ratio();
  const auto all = static_cast<double>(hashes.size());
  const auto found = std::ranges::count_if(hashes, [&](std::uint64_t hash) { return may_hold(hash); });
  const double excess = static_cast<double>(found) - (chance * all);
  return excess > 4 * std::sqrt(all * chance * (1 - chance)) ? excess / (1 - chance) : 0;
}

void SeenTexts::add(std::span<const std::uint64_t> hashes) {
  size_ += std::ssize(hashes) - std::lround(count_among(hashes));
  filter_.grow_to(4 * size_);
  for (const std::uint64_t hash : hashes) filter_.add(hash);
}

}  // namespace heed::tasks::detail
