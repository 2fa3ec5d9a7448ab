#pragma once

#include <heed/tasks/detail/task_model.hpp>
#include <heed/tasks/detail/training/training_run.hpp>

namespace heed::tasks::detail {

/// The end of a run: `finished` gets the model as its checkpoint holds it, with `evaluate(model, progress)`
/// as its `dev_report`.
template <class Own>
Conclude conclude_with(std::shared_ptr<const Own>& finished, const auto& evaluate) {
  return [&finished, evaluate](const Archive& checkpoint, FinalScoring* scoring) -> std::optional<DevScore> {
    const std::shared_ptr<Own> model = load_model<Own>(checkpoint);
    finished = model;
    if (scoring == nullptr) return std::nullopt;
    model->encoded = scoring->encoded;
    model->dev_report = evaluate(*model, scoring->progress);
    model->encoded = nullptr;
    return ReportData::of(model->dev_report.value()).main;
  };
}

}  // namespace heed::tasks::detail
