#include <cmath>
#include <heed/tasks/detail/prediction/interval.hpp>

namespace heed::tasks::detail {
namespace {

void add_sums(Bootstrap::Sums& total, const Bootstrap::Sums& more) {
  std::ranges::transform(total, more, total.begin(), std::plus());
}

}  // namespace

Interval wilson_interval(double proportion, Index count) {
  const double z2_over_n = 1.959964 * 1.959964 / static_cast<double>(count);
  const double reach = std::sqrt((z2_over_n * proportion * (1 - proportion)) + (z2_over_n * z2_over_n / 4));
  const double middle = proportion + (z2_over_n / 2);
  return {std::clamp((middle - reach) / (1 + z2_over_n), 0.0, proportion),
          std::clamp((middle + reach) / (1 + z2_over_n), proportion, 1.0)};
}

void Bootstrap::add(const Sums& of_example) {
  constexpr Index most_groups = 2000;
  if (std::ssize(groups_) < most_groups) return groups_.push_back(of_example);
  add_sums(groups_[random_.below(most_groups)], of_example);
}

void Bootstrap::add(Index expected, Index predicted, Index correct) {
  add({static_cast<double>(expected), static_cast<double>(predicted), static_cast<double>(correct)});
}

Bootstrap::Sums Bootstrap::total() const {
  Sums sums{};
  for (const Sums& group : groups_) add_sums(sums, group);
  return sums;
}

Interval Bootstrap::interval(const std::function<double(const Sums&)>& score) const {
  Random random(2);
  std::vector<double> scores(1000);
  for (double& each : scores) {
    Sums sums{};
    for (std::size_t i = 0; i < groups_.size(); ++i)
      add_sums(sums, groups_[random.below(std::ssize(groups_))]);
    each = score(sums);
  }
  std::ranges::sort(scores);
  return {scores[25], scores[974]};
}

Interval Bootstrap::interval_of_f1() const {
  return interval([](const Sums& sums) { return sums[2] > 0 ? 2 * sums[2] / (sums[0] + sums[1]) : 0; });
}

}  // namespace heed::tasks::detail
