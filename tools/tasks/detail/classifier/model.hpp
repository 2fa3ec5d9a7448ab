#pragma once

#include <heed/tasks/detail/heads/probabilities.hpp>
#include <heed/tasks/detail/prediction/mistakes.hpp>
#include <heed/tasks/detail/prediction/scorer.hpp>
#include <heed/tasks/detail/task_model.hpp>
#include <heed/tasks/detail/texts/model.hpp>

namespace heed::tasks::detail {

inline constexpr const char* classifier_name = "classifier";

/// The label of example `i`. Throws unless it has just one.
inline const std::string& only_label(Examples examples, std::size_t i) {
  if (const std::size_t count = examples[i].labels.size(); count != 1)
    throw Error("a classifier needs one label for each text, and example {} has {}", i + 1, count);
  return examples[i].labels[0];
}

class ClassifierModel : public TextModel {
 public:
  ClassifierModel(const Archive& description, const ParametersOptions& options)
      : TextModel(of_task(description, classifier_name), options), head(description) {}

  std::vector<Id> answer(std::span<const float> logits, double& /*value*/) const override {
    return {head.likeliest(logits, 1).front().label};
  }
  double temperature() const override { return head.temperature; }

  Scorer score(Examples examples, Input input, const OnProgress& progress = no_progress) const {
    Scorer scorer(labels);
    const auto count = [&](std::size_t i, std::span<float> logits) {
      const Answer best = head.likeliest(logits, 1).front();
      scorer.add(only_label(examples, i), best.label, best.probability,
                 [&] { return mistake_in(examples[i]); });
    };
    predict_logits(views_of(examples), input, count, progress);
    return scorer;
  }

  Report evaluate(Examples examples, Input input, const OnProgress& progress = no_progress) const {
    return reported(report_of(score(examples, input, progress).result(), "texts"), classifier_name);
  }

  void show_answer(TextView text, Input input, Explanation& page) const override {
    for (const auto& [label, probability] : head.likeliest(logits_of(text, input), labels.size()))
      page.predictions.push_back({labels[label], probability});
  }

  Temperature head;
};

/// If `dev` is empty, a part of the examples is held out, unless the run uses few_examples.hpp.
std::shared_ptr<const ClassifierModel> train_classifier(Examples examples, Examples dev,
                                                        const TrainOptions& options);
FoldAudit audit_classifier(Examples train, Examples held_out, const TrainOptions& options);

}  // namespace heed::tasks::detail
