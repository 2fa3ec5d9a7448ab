#pragma once

#include <heed/tasks/detail/heads/calibration.hpp>
#include <heed/tasks/detail/texts/svm.hpp>
#include <heed/tasks/detail/texts/training_texts.hpp>
#include <heed/tasks/detail/training/supervised.hpp>
#include <set>

namespace heed::tasks::detail {

/// The network's logits and the linear model's scores for a text that they have not learned. A model that is
/// absent gives zeros.
struct PartsOfAnswer {
  const datasets::TextExample* example;
  std::array<std::vector<float>, 2> logits;
};

/// What the tasks over a TextModel share in training.
class TextTraining : public SupervisedTraining {
 public:
  /// What a batch's `target_rows` are: the numbers of its examples; or beside its labels, rows of soft
  /// targets.
  enum class Targets : bool { examples, labels };
  /// The task's whole training. For a fold, it stops once it has the linear model.
  using Fit = std::function<std::shared_ptr<const TextModel>(TrainingRun&, Examples, Examples dev)>;

  TextTraining(TrainingRun& run, const TrainingTexts& texts, Examples dev_texts, Targets targets,
               const Recipe& recipe);

  /// Where both the examples and the dev set are few, trains on folds of the examples, for answers to
  /// calibrate by.
  void cross_validate(const Fit& fit);

  /// Sets `loss` and `finalise`. The best model gets a linear model if the hyperparameters ask for one, for
  /// which `add_target(example, problem)` gives each example's target. Then `calibrate(checkpoint)` is
  /// called.
  void set_objective(TextModel& model, TextModel::Loss of_logits,
                     std::function<void(std::size_t, SvmProblem&)> add_target,
                     std::function<void(Archive&)> calibrate);

  /// For an even sample of the dev set; or if that is too small to calibrate by, those of cross-validation,
  /// if any.
  std::vector<PartsOfAnswer> held_out_answers(const TextModel& model) const;

  std::vector<PartsOfAnswer> cross_validated;
  std::set<Id> unannotated;  // old labels that the examples say nothing of

 private:
  void inherit_linear_model();
  void fit_linear_model(TextModel& model,
                        const std::function<void(std::size_t, SvmProblem&)>& add_target) const;

  const TrainingTexts& texts_;
  Examples dev_texts_;
  Id old_labels_ = 0;  // that the parent's linear model has
  float old_linear_scale_ = 0;
};

/// The part of a Recipe that these tasks share.
ScratchDefaults texts_from_scratch(const RecipeInput& input);

/// Puts the model's linear model and its scale into a checkpoint.
void store_linear_model(const TextModel& model, double scale, Archive& checkpoint);

/// As many as calibration can use, evenly spaced, for a model with so many labels.
std::vector<const datasets::TextExample*> even_sample(Examples dev, Id labels);

}  // namespace heed::tasks::detail
