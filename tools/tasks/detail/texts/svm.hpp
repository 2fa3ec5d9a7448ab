#pragma once

#include <algorithm>
#include <heed/tasks/detail/progress.hpp>
#include <heed/tasks/detail/texts/linear_model.hpp>
#include <set>

namespace heed::tasks::detail {

struct SvmProblem {
  std::vector<NgramSet> texts{};
  std::vector<Id> targets{};   // for each text; or else `label_sets` or `values` is given
  std::vector<float> costs{};  // for each label: what a mistake on one of its texts costs, the SVM's C
  std::vector<std::vector<Id>> label_sets{};
  std::vector<float> values{};  // centred on 0, for a ridge regression with one output

  // An update keeps the old labels' scores on the last texts, which are rehearsed. It keeps the scores of the
  // unannotated labels on all texts.
  Id old_labels = 0;
  std::size_t rehearsed = 0;
  std::set<Id> unannotated{};
  std::set<Id> unrehearsed{};  // new labels, of which those texts say nothing

  bool is_rehearsed(std::size_t text) const { return text + rehearsed >= texts.size(); }
  bool keeps_score(std::size_t text, Id label) const {
    return label < old_labels && (is_rehearsed(text) || unannotated.contains(label));
  }
  bool is_positive(std::size_t text, Id label) const {
    if (!targets.empty()) return targets[text] == label;
    return values.empty() ? std::ranges::count(label_sets[text], label) > 0 : values[text] > 0;
  }
};

/// Fits `model` as one support vector machine for each label against the rest, regularised towards its
/// current weights. The result does not depend on the number of threads. Progress counts labels.
void fit_svm(LinearModel& model, SvmProblem problem, const OnProgress& progress);

}  // namespace heed::tasks::detail
