#pragma once

#include <heed/datasets/metrics.hpp>
#include <optional>
#include <vector>

namespace heed::tasks::detail {

using datasets::detail::Confidence;

/// Scores of how well probabilities put the items that are `correct` before the rest.
class Ranking {
 public:
  /// What a threshold lets through: the items of at least its probability.
  struct Cut {
    double threshold = 0;
    Index items = 0;
    Index correct = 0;

    double accuracy() const { return datasets::detail::rate_of(correct, items); }
  };

  explicit Ranking(std::vector<Confidence> items);

  /// One for each distinct probability, the highest first.
  const std::vector<Cut>& cuts() const { return cuts_; }
  Cut at(double threshold) const;
  /// The fewest items that can show such an accuracy: 50 for 98%.
  static Index least_items_for(double accuracy);
  /// The cut with the most items that are so accurate, among those with enough.
  std::optional<Cut> widest_with(double accuracy) const;

  /// The chance that a correct item ranks above another. These two need items of both kinds.
  double auroc() const;
  double average_precision() const;

 private:
  std::vector<Cut> cuts_;
};

}  // namespace heed::tasks::detail
