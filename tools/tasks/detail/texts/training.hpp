#pragma once

#include <heed/tasks/detail/heads/calibration.hpp>
#include <heed/tasks/detail/texts/svm.hpp>
#include <heed/tasks/detail/texts/training_texts.hpp>
#include <heed/tasks/detail/training/supervised.hpp>
#include <set>

namespace heed::tasks::detail {

/// The network's logits and the linear model's scores for a text that they have not learned. A model that is
/// absent gives zeros.
struct EnsembleLogits {
  const datasets::TextExample* example;
  std::array<std::vector<float>, 2> logits;
};

/// What the tasks over a TextModel share in training.
class TextTraining : public SupervisedTraining {
 public:
  /// What a batch's `target_rows` hold: the indices of its examples, or else rows of soft targets.
  enum class Targets : bool { examples, labels };
  /// The task's whole training. For a fold, it stops once it has the linear model.
  using Fit = std::function<std::shared_ptr<const TextModel>(TrainingRun&, Examples, Examples dev)>;

  TextTraining(TrainingRun& run, const TrainingTexts& texts, Examples dev_texts, Targets targets,
               const Recipe& recipe);

  /// Cross-validates to get answers for calibration, if both the training set and the dev set are small, or
  /// for as long as `needs_more()`.
  void cross_validate(const Fit& fit, const std::function<bool()>& needs_more = {});

  /// Sets `loss` and `finalise`. The best model gets a linear model if the hyperparameters ask for one, whose
  /// targets `add_target(example, problem)` gives. Then `calibrate(checkpoint)` is called, which must keep
  /// the calibration of a partial update.
  void set_objective(TextModel& model, TextModel::Loss of_logits,
                     std::function<void(std::size_t, SvmProblem&)> add_target,
                     std::function<void(Archive&)> calibrate);

  /// Fits the linear model now, if the hyperparameters ask for one, so that a dev score can include it.
  void fit_linear_model_once(TextModel& model);

  /// The answers to calibrate on: those of cross-validation, if any, and then for an even sample of the dev
  /// set, unless that is too small.
  std::vector<EnsembleLogits> held_out_answers(const TextModel& model) const;

  /// The factors for the network's logits and the linear model's scores. Few rows leave them near the
  /// `prior`.
  Factors calibrate_parts(const TextModel& model, const std::vector<CalibrationRow>& rows,
                          std::optional<Factors> prior = {}) const;

  std::vector<EnsembleLogits> cross_validated;
  std::set<Id> unannotated;  // old labels that the examples say nothing of

 private:
  void inherit_linear_model();
  void fit_linear_model(TextModel& model) const;

  const TrainingTexts& texts_;
  Examples dev_texts_;
  Id old_labels_ = 0;  // that the parent's linear model has
  float old_linear_scale_ = 0;
  std::function<void(std::size_t, SvmProblem&)> add_target_;
  bool has_fitted_linear_model_ = false;
};

/// The part of a Recipe that these tasks share.
ScratchDefaults texts_from_scratch(const RecipeInput& input);

/// Puts the model's linear model and its scale into a checkpoint.
void store_linear_model(const TextModel& model, double scale, Archive& checkpoint);

/// An evenly spaced sample of `dev`, as large as calibration needs for so many labels.
std::vector<const datasets::TextExample*> even_sample(Examples dev, Id labels);

}  // namespace heed::tasks::detail
