#pragma once

#include <heed/tasks/detail/classifier/linear_model.hpp>
#include <heed/tasks/detail/progress.hpp>

namespace heed::tasks::detail {

struct SvmProblem {
  std::vector<NgramSet> texts;
  std::vector<Id> targets;   // for each text
  std::vector<float> costs;  // for each label: what a mistake on one of its texts costs, the SVM's C
};

/// Fits `model` as one support vector machine for each label against the rest. Its weights move as little as
/// they must from where they are. The result does not depend on the number of threads. Progress counts
/// labels.
void fit_svm(LinearModel& model, SvmProblem problem, const Progress& progress);

}  // namespace heed::tasks::detail
