#pragma once

#include <cmath>
#include <heed/core/archive.hpp>
#include <heed/core/error.hpp>
#include <heed/tasks/detail/heads/probabilities.hpp>
#include <heed/tasks/detail/prediction/mistakes.hpp>
#include <heed/tasks/detail/settings.hpp>
#include <heed/tasks/detail/task_model.hpp>
#include <heed/tasks/detail/texts/model.hpp>

namespace heed::tasks::detail {

inline constexpr const char* regressor_name = "regressor";

/// Standardises the values: the network predicts standard deviations from the mean, so any scale suits it.
struct ValueScale {
  double mean = 0;
  double deviation = 1;
  bool sigmoid = false;  // a published cross-encoder gives a probability instead

  explicit ValueScale(const Archive& description) {
    restore(fields(), description);
    if (!std::isfinite(mean) || !std::isnormal(deviation))
      throw Error("config/value_mean or value_deviation is out of range");
  }

  Fields fields() {
    return {{"value_mean", &mean},
            {"value_deviation", &deviation},
            {"value_sigmoid", &sigmoid, ConfigField::omitted}};
  }

  double value(float logit) const { return sigmoid ? logistic(logit) : mean + (deviation * logit); }
  float logit(double value) const { return static_cast<float>((value - mean) / deviation); }
};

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
                              const OnProgress& progress = no_progress) const;
  Report evaluate(Examples examples, Input input, const OnProgress& progress = no_progress) const;

  /// The dev score alone, which costs far less.
  DevScore correlation(Examples examples, const OnProgress& progress) const;

  void show_answer(TextView text, Input input, Explanation& page) const override {
    page.answer = fmt::format("{:.6g}", head.value(logits_of(text, input)[0]));
  }

  ValueScale head;
};

inline Mistake wrong_value(const datasets::TextExample& example, double predicted) {
  return mistake_in(example, fmt::format("{}", example.value), fmt::format("{:.6g}", predicted));
}

std::shared_ptr<const RegressorModel> train_regressor(Examples examples, Examples dev,
                                                      const TrainOptions& options);
FoldAudit audit_regressor(Examples train, Examples held_out, const TrainOptions& options);

}  // namespace heed::tasks::detail
