#pragma once

#include <array>
#include <functional>
#include <heed/core/random.hpp>
#include <heed/tasks/detail/report/report_data.hpp>
#include <heed/tasks/results.hpp>

// 95% intervals: where a score might lie on other examples of the same kind.
namespace heed::tasks::detail {

/// Wilson's, for a share of independent items.
Interval interval_of_share(double share, Index count);

/// For a score that is a function of sums over the examples. Any number of examples take bounded memory: they
/// are dealt at random into groups, and those are drawn again with replacement.
class Bootstrap {
 public:
  using Sums = std::array<double, 6>;

  void add(const Sums& of_example);
  /// Of an example with so many items expected, predicted and right.
  void add(Index expected, Index predicted, Index correct);

  Sums total() const;
  Interval interval(const std::function<double(const Sums&)>& score) const;
  Interval interval_of_f1() const;

 private:
  std::vector<Sums> groups_;
  Random random_{1};
};

}  // namespace heed::tasks::detail
