#pragma once

#include <heed/tasks/detail/multi_label/thresholds.hpp>
#include <heed/tasks/detail/prediction/mistakes.hpp>
#include <heed/tasks/detail/task_model.hpp>
#include <heed/tasks/detail/texts/model.hpp>
#include <set>

namespace heed::tasks::detail {

inline constexpr const char* multi_label_name = "multi-label";

class MultiLabelModel : public TextModel {
 public:
  MultiLabelModel(const Archive& description, const ParametersOptions& options)
      : TextModel(of_task(description, multi_label_name), options), head(description, labels.size()) {}

  std::vector<Id> answer(std::span<const float> logits, double& value) const override;

  /// Predictions of the `unscored` labels are ignored.
  Report evaluate(Examples examples, Input input, const OnProgress& progress = no_progress,
                  const std::set<Id>& unscored = {}) const;

  void show_answer(TextView text, Input input, Explanation& page) const override;

  /// For each label, whether the example has it.
  std::vector<bool> truth_of(const datasets::TextExample& example) const;
  /// The highest probability that the model gives a wrong decision on the example; 0 if none is wrong.
  double surest_mistake(std::span<const float> logits, const datasets::TextExample& example) const;
  Mistake mistake(const datasets::TextExample& example, std::span<const float> logits,
                  double probability) const;

  Thresholds head;
};

std::shared_ptr<const MultiLabelModel> train_multi_label(Examples examples, Examples dev,
                                                         const TrainOptions& options);
FoldAudit audit_multi_label(Examples train, Examples held_out, const TrainOptions& options);

}  // namespace heed::tasks::detail
