#pragma once

#include <algorithm>
#include <functional>
#include <heed/tasks/results.hpp>

namespace heed::tasks::detail {

/// Keeps the 50 worst mistakes, the worst first.
class WorstMistakes {
 public:
  /// `describe` is called only for one that is among them so far.
  void add(double badness, const std::function<Mistake()>& describe) {
    constexpr Index most = 50;
    const auto place = std::ranges::upper_bound(badness_, badness, std::greater()) - badness_.begin();
    if (place == most) return;
    badness_.insert(badness_.begin() + place, badness);
    all.insert(all.begin() + place, describe());
    if (std::ssize(all) <= most) return;
    badness_.pop_back();
    all.pop_back();
  }

  std::vector<Mistake> all;

 private:
  std::vector<double> badness_;
};

}  // namespace heed::tasks::detail
