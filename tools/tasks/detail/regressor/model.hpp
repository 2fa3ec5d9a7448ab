#pragma once

#include <heed/tasks/detail/regressor/value_scale.hpp>
#include <heed/tasks/detail/task_model.hpp>
#include <heed/tasks/detail/texts/model.hpp>

namespace heed::tasks::detail {

inline constexpr const char* regressor_name = "regressor";

class RegressorModel : public TextModel {
 public:
  RegressorModel(const Archive& description, const ParametersOptions& options)
      : TextModel(of_task(description, regressor_name), options), head(description) {
    if (labels.size() != 1) throw Error("it has {} outputs, but a regressor has one", labels.size());
  }

  std::vector<Id> answer(std::span<const float> logits, double& value) const override {
    value = head.value(logits[0]);
    return {};
  }

  std::vector<double> predict(std::span<const TextView> texts, Input input,
                              const OnProgress& progress = unobserved) const;
  Report evaluate(std::span<const datasets::TextExample> examples, Input input,
                  const OnProgress& progress = unobserved) const;

  /// The dev score alone, which costs far less.
  DevScore correlation(std::span<const datasets::TextExample> examples, const OnProgress& progress) const;

  Explanation explain(std::string_view text, Input input) const override;

  ValueScale head;
};

std::shared_ptr<const RegressorModel> train_regressor(std::span<const datasets::TextExample> examples,
                                                      std::span<const datasets::TextExample> dev,
                                                      const TrainOptions& options);

}  // namespace heed::tasks::detail
