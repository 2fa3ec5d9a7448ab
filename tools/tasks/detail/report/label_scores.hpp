#pragma once

#include <heed/tasks/detail/report/report_data.hpp>

namespace heed::tasks::detail {

/// The scores of answers that are labels. Every item counts, whatever its label.
struct LabelScores {
  Index count = 0;
  double accuracy = 0;
  double macro_f1 = 0;
  double majority_baseline = 0;  // the share of the most frequent label
  std::optional<double> calibration_error{};
  Interval interval{};  // of the micro-F1 or the span F1 if there is one, and else of the accuracy

  NamedScores classes{};  // those that were expected or predicted
  std::vector<std::string> unknown_labels{};
  std::map<std::pair<std::size_t, std::size_t>, Index> confusion{};  // by positions in `classes`
  std::vector<Mistake> mistakes{};

  /// With several labels: of all decisions together. `accuracy` is then the share of texts with just the
  /// right labels, and `majority_baseline` the micro-F1 of the commonest label.
  std::optional<Score> micro{};

  // Where the items are words.
  std::optional<Accuracy> unseen{};     // those that training did not have
  std::optional<Accuracy> ambiguous{};  // those that had several tags in training
  std::optional<Score> spans{};
  std::optional<Score> words{};  // of splitting raw text into them
};

/// Throws if nothing was counted, or an id has no name among the `labels`.
LabelScores scores_of(const datasets::Confusion& confusion, const std::vector<std::string>& labels);

ReportData report_of(LabelScores scores, std::string items);

Score score_of(const datasets::Matches& matches);

}  // namespace heed::tasks::detail
