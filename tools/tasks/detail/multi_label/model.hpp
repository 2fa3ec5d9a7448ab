#pragma once

#include <heed/tasks/detail/multi_label/thresholds.hpp>
#include <heed/tasks/detail/task_names.hpp>
#include <heed/tasks/detail/texts/model.hpp>
#include <set>

namespace heed::tasks::detail {

class MultiLabelModel : public TextModel {
 public:
  MultiLabelModel(const Archive& description, const ParametersOptions& options)
      : TextModel(of_task(description, multi_label_task), options), head(description, labels.size()) {}

  std::vector<Id> answer(std::span<const float> logits, double& value) const override;

  /// Answers with one of the `unscored` labels count for nothing.
  Evaluation evaluate(std::span<const datasets::TextExample> examples, Input input,
                      const Progress& progress = unobserved, const std::set<Id>& unscored = {}) const;

  /// For each label, whether the example has it.
  std::vector<bool> truth_of(const datasets::TextExample& example) const;
  /// The most that the model believes a decision which the example says is wrong; 0 if none is.
  double surest_mistake(std::span<const float> logits, const datasets::TextExample& example) const;
  std::vector<std::string> names_of(const std::vector<Answer>& answers) const;

  Thresholds head;
  std::optional<Evaluation> dev_scores;
};

std::shared_ptr<const MultiLabelModel> train_multi_label(std::span<const datasets::TextExample> examples,
                                                         std::span<const datasets::TextExample> dev,
                                                         const TrainOptions& options);

}  // namespace heed::tasks::detail
