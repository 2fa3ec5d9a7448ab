#pragma once

#include <heed/tasks/detail/classifier/decision_rule.hpp>
#include <heed/tasks/detail/classifier/familiarity.hpp>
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
  using VisitProbabilities = std::function<void(std::size_t text, const std::vector<double>& probabilities)>;

  ClassifierModel(const Archive& description, const ParametersOptions& options);

  std::vector<Id> answer(std::span<const float> logits, double& /*value*/) const override {
    return {head.likeliest(logits, 1).front().label};
  }
  double temperature() const override { return head.temperature; }

  /// Turns the network's logits into the whole model's.
  void mix(std::span<float> logits, std::span<const float> linear_scores) const;
  /// See Familiarity::trust, for the label that the mixed logits have most evidence for. 1 without
  /// familiarity.
  double trust_in(std::span<const float> logits, std::string_view text, const Encoding& tokens,
                  bool is_learned = false) const;
  /// The probability of each label, from the logits of a text that the model has so much `trust` in.
  std::vector<double> probabilities_of(std::vector<float> logits, double trust) const;
  void predict(std::span<const TextView> texts, Input input, const VisitProbabilities& visit,
               const OnProgress& progress = no_progress) const;
  void predict_final_logits(std::span<const TextView> texts, Input input, const VisitLogits& visit,
                            const OnProgress& progress) const override;
  /// The answer for one text and the next best, whatever the threshold.
  std::vector<Answer> ranked(TextView text, Input input, Index top) const;

  Scorer score(Examples examples, Input input, const OnProgress& progress = no_progress) const;

  Temperature head;
  std::optional<Familiarity> familiarity;
  DecisionRule rule;
  /// Added to the logits while the model trains. A checkpoint has them in the head's bias.
  std::vector<double> offsets;

 private:
  void apply_trust(std::span<float> logits, double trust) const;
  void show_answer(TextView text, Input input, Explanation& page) const override;
};

/// If `dev` is empty, a part of the examples is held out, unless the run uses few_examples.hpp.
std::shared_ptr<const ClassifierModel> train_classifier(Examples examples, Examples dev,
                                                        const TrainOptions& options);
/// See label_names.hpp.
std::shared_ptr<const ClassifierModel> train_classifier_from_names(Examples descriptions, Examples dev,
                                                                   TrainOptions options);
FoldAudit audit_classifier(Examples train, Examples held_out, const TrainOptions& options);

}  // namespace heed::tasks::detail
