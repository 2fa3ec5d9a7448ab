#pragma once

#include <array>
#include <functional>
#include <heed/core/random.hpp>
#include <heed/tasks/detail/report/report_data.hpp>

// 95% intervals: where a score might lie on other examples of the same kind.
namespace heed::tasks::detail {

/// Wilson's interval for a proportion of independent items.
Interval wilson_interval(double proportion, Index count);

/// The bootstrap, for a score that is a function of sums over the examples. To bound the memory, the examples
/// are assigned at random to groups, and the groups are resampled.
class Bootstrap {
 public:
  using Sums = std::array<double, 6>;

  void add(const Sums& of_example);
  /// Adds an example with so many items expected, predicted and correct.
  void add(Index expected, Index predicted, Index correct);

  Sums total() const;
  Interval interval(const std::function<double(const Sums&)>& score) const;
  Interval interval_of_f1() const;

 private:
  std::vector<Sums> groups_;
  Random random_{1};
};

}  // namespace heed::tasks::detail
