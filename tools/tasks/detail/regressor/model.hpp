#pragma once

#include <heed/tasks/detail/regressor/value_scale.hpp>
#include <heed/tasks/detail/task_names.hpp>
#include <heed/tasks/detail/texts/model.hpp>

namespace heed::tasks::detail {

class RegressorModel : public TextModel {
 public:
  RegressorModel(const Archive& description, const ParametersOptions& options)
      : TextModel(of_task(description, regressor_task), options), head(description) {
    if (labels.size() != 1) throw Error("it has {} outputs, but a regressor has one", labels.size());
  }

  std::vector<Id> answer(std::span<const float> logits, double& value) const override {
    value = head.value(logits[0]);
    return {};
  }

  std::vector<double> predict(std::span<const TextView> texts, Input input,
                              const Progress& progress = unobserved) const;
  RegressionEvaluation evaluate(std::span<const datasets::TextExample> examples, Input input,
                                const Progress& progress = unobserved) const;

  ValueScale head;
  std::optional<RegressionEvaluation> dev_scores;
};

std::shared_ptr<const RegressorModel> train_regressor(std::span<const datasets::TextExample> examples,
                                                      std::span<const datasets::TextExample> dev,
                                                      const TrainOptions& options);

}  // namespace heed::tasks::detail
