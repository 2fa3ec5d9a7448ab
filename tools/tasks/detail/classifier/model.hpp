#pragma once

#include <heed/tasks/detail/heads/temperature.hpp>
#include <heed/tasks/detail/prediction/scorer.hpp>
#include <heed/tasks/detail/task_model.hpp>
#include <heed/tasks/detail/texts/model.hpp>

namespace heed::tasks::detail {

inline constexpr const char* classifier_name = "classifier";

class ClassifierModel : public TextModel {
 public:
  ClassifierModel(const Archive& description, const ParametersOptions& options)
      : TextModel(of_task(description, classifier_name), options), head(description) {}

  std::vector<Id> answer(std::span<const float> logits, double& /*value*/) const override {
    return {head.likeliest(logits, 1).front().label};
  }
  double temperature() const override { return head.temperature; }

  Scorer score(std::span<const datasets::TextExample> examples, Input input,
               const OnProgress& progress = unobserved) const {
    Scorer scorer(labels);
    const auto count = [&](std::size_t i, std::span<float> logits) {
      const datasets::TextExample& example = examples[i];
      if (example.labels.size() != 1)
        throw Error("a classifier needs one label for each text, and example {} has {}", i + 1,
                    example.labels.size());
      const Answer best = head.likeliest(logits, 1).front();
      scorer.add(example.labels[0], best.label, best.probability,
                 [&] { return Mistake{.text = example.text, .pair = example.pair, .line = example.line}; });
    };
    predict_logits(views_of(examples), input, count, progress);
    return scorer;
  }

  Report evaluate(std::span<const datasets::TextExample> examples, Input input,
                  const OnProgress& progress = unobserved) const {
    return reported(report_of(score(examples, input, progress).result(), "texts"), classifier_name);
  }

  Explanation explain(std::string_view text, Input input) const override;

  Temperature head;
};

/// If `dev` is empty, a part of the examples is held out, unless
/// the run learns from few.
std::shared_ptr<const ClassifierModel> train_classifier(std::span<const datasets::TextExample> examples,
                                                        std::span<const datasets::TextExample> dev,
                                                        const TrainOptions& options);

}  // namespace heed::tasks::detail
