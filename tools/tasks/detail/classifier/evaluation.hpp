#pragma once

#include <heed/tasks/detail/classifier/model.hpp>

namespace heed::tasks::detail {

/// What to score a classifier by, beyond its labels.
struct EvaluationPlan {
  Input input = Input::raw;
  double threshold = 0;
  bool by_macro_f1 = false;                // the main score, in place of accuracy
  std::span<const TextView> unknown{};     // texts of none of its classes
  const ClassifierModel* rival = nullptr;  // to compare it with
};

Report evaluate(const ClassifierModel& model, Examples examples, const EvaluationPlan& plan,
                const OnProgress& progress = no_progress);

/// Adds a paired test of the model's `answers` against those of the plan's rival, and the texts on which they
/// differ.
void add_comparison(const ClassifierModel& model, Examples examples, const std::vector<Answer>& answers,
                    const EvaluationPlan& plan, ReportData& report);

}  // namespace heed::tasks::detail
