#pragma once

#include <heed/tasks/detail/classifier/model.hpp>
#include <heed/tasks/detail/prediction/ranking.hpp>
#include <heed/tasks/detail/texts/training.hpp>

namespace heed::tasks::detail {

/// The accuracy that the answers of a model that abstains are to have, or 0.
struct TargetAccuracy {
  double accuracy = 0;

  Fields fields() { return {{"target_accuracy", &accuracy, ConfigField::omitted}}; }
  /// Throws unless it lies between 0 and 1.
  void apply(const TrainOptions& options);
};

/// Fits all of a classifier that is not learned by gradients, on answers for texts that it has not learned:
/// the mixture with the linear model, the temperature, the weights of rare labels and the threshold.
class Calibrator {
 public:
  /// Adds to the training's description.
  Calibrator(TextTraining& training, const TrainingTexts& texts, Examples dev);

  /// Whether the dev set and the folds so far have too few texts for a threshold that has to be fitted.
  bool needs_more_answers() const;
  /// Whether accuracy would reward a model for ignoring a label.
  bool scores_by_macro_f1() const { return weighs_all_labels_ || !rare_labels().empty(); }

  /// Calibrates the model for its current weights. A small update keeps its parent's calibration.
  void fit(ClassifierModel& model);
  /// Stores the last fit, and tells the user of it.
  void store(const ClassifierModel& model, Archive& checkpoint) const;

  /// Of a few-shot model: how much tuning has sharpened the logits of the head that it began with.
  std::function<double()> sharpening;

 private:
  std::vector<Index> held_out_counts() const;
  std::vector<Id> rare_labels() const;
  void learn_words(ClassifierModel& model) const;
  Factors prior_for(const ClassifierModel& model, double sharpened) const;
  void fit_factors(ClassifierModel& model, const std::vector<double>& trusts, const Factors& prior) const;
  std::vector<ScoredText> fit_probabilities(ClassifierModel& model);
  void fit_threshold(ClassifierModel& model, const std::vector<ScoredText>& texts);
  void say_what_was_fitted(const ClassifierModel& model) const;

  TextTraining& training_;
  const TrainingTexts& texts_;
  Examples dev_;
  std::vector<Index> counts_;  // of each label, in training
  bool weighs_all_labels_;
  TargetAccuracy target_;
  double inherited_threshold_ = 0;  // of a parent with the same target
  bool has_learned_words_ = false;

  // Of the last fit.
  std::vector<CalibrationRow> rows_;
  std::optional<Ranking::Cut> cut_;
};

}  // namespace heed::tasks::detail
