#pragma once

#include <heed/tasks/detail/model.hpp>
#include <heed/tasks/detail/training/training_run.hpp>
#include <heed/tasks/masked_language_model.hpp>
#include <heed/tasks/translator.hpp>

namespace heed::tasks::detail {

/// The score that stands for an evaluation.
DevScore headline_of(const Evaluation& scores);
DevScore headline_of(const RegressionEvaluation& scores);
DevScore headline_of(const ParserEvaluation& scores);
DevScore headline_of(const TranslationEvaluation& scores);
DevScore headline_of(const MaskedLmEvaluation& scores);

/// The end of a run: `finished` gets the model as its checkpoint holds it, with `evaluate(model, progress)`
/// as its `dev_scores`.
template <class TaskModel>
Conclude conclude_with(std::shared_ptr<const TaskModel>& finished, const auto& evaluate) {
  return [&finished, evaluate](const Archive& checkpoint, FinalScoring* scoring) -> std::optional<DevScore> {
    const std::shared_ptr<TaskModel> model = load_model<TaskModel>(checkpoint);
    finished = model;
    if (scoring == nullptr) return std::nullopt;
    constexpr bool has_backbone = std::derived_from<TaskModel, Model>;
    if constexpr (has_backbone) model->encoded = scoring->encoded;
    model->dev_scores = evaluate(*model, scoring->progress);
    if constexpr (has_backbone) model->encoded = nullptr;
    return headline_of(*model->dev_scores);
  };
}

}  // namespace heed::tasks::detail
