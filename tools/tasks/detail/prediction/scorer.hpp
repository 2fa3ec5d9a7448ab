#pragma once

#include <functional>
#include <heed/datasets/metrics.hpp>
#include <heed/datasets/vocabulary.hpp>
#include <heed/tasks/detail/prediction/mistakes.hpp>
#include <heed/tasks/detail/report/label_scores.hpp>
#include <vector>

namespace heed::tasks::detail {

/// Collects a model's answers into scores.
class Scorer {
 public:
  explicit Scorer(const datasets::Vocabulary& labels) : labels_(labels), known_(labels.size()) {}

  /// `locate` gives the text of a mistake. It is called only for one that may be among the most confident.
  void add(const std::string& expected, Id predicted, double probability,
           const std::function<Mistake()>& locate);
  /// An id to `add` for an item that got no answer. It is wrong, and is no class of the macro-F1.
  Id no_answer(std::string_view name) { return no_answer_ = labels_.add(name); }
  /// The scores that all tasks with labels share. Throws if nothing was added.
  LabelScores result() const;

  DevScore accuracy() const;
  DevScore macro_f1() const;
  DevScore span_f1(const datasets::Matches& spans) const;

 private:
  DevScore dev_score(const char* name, double value, double baseline, Index items) const;

  datasets::Vocabulary labels_;  // the model's, then those that it lacks
  Id known_;
  Id no_answer_ = no_label;
  datasets::Confusion confusion_;
  std::vector<datasets::detail::Confidence> answers_;
  WorstMistakes mistakes_;
};

}  // namespace heed::tasks::detail
