#pragma once

#include <heed/tasks/detail/heads/calibration.hpp>
#include <heed/tasks/detail/texts/model.hpp>
#include <heed/tasks/detail/texts/svm.hpp>
#include <heed/tasks/detail/training/supervised.hpp>
#include <heed/tasks/detail/training/teacher.hpp>

namespace heed::tasks::detail {

using Examples = std::span<const datasets::TextExample>;

inline bool has_pairs(Examples examples) {
  return std::ranges::any_of(examples,
                             [](const datasets::TextExample& example) { return !example.pair.empty(); });
}

/// The network's logits and the linear model's scores for a dev text. A model that is absent gives zeros.
struct PartsOfAnswer {
  const datasets::TextExample* example;
  std::array<std::vector<float>, 2> logits;
};

/// What the tasks over a TextModel share in training.
class TextTraining : public SupervisedTraining {
 public:
  /// `examples` are the labelled ones, and then the `taught` that a teacher has answered. With `outputs`, a
  /// batch's targets are the numbers of its examples. Without, they are the ids of their one label, or for a
  /// taught example, its number among those after the ids of the labels.
  TextTraining(TrainingRun& run, Examples examples, const Taught& taught,
               const std::optional<datasets::Vocabulary>& outputs = {});

  /// What a job needs beside its score and its finishing touch.
  Job job_for(TextModel& model, Examples dev, TextModel::Loss loss);

  /// Gives `model` its linear model, if the hyperparameters ask for one. `add_target(example, problem)` says
  /// what one of the examples should give.
  void fit_linear_model(TextModel& model, SvmProblem problem,
                        const std::function<void(std::size_t, SvmProblem&)>& add_target) const;

  /// For an even sample of a dev set; nothing, if that is too small to choose by.
  std::vector<PartsOfAnswer> parts_on(const TextModel& model, Examples dev) const;

 private:
  void inherit_linear_model();

  Examples examples_;
  std::size_t taught_;
  Settings run_settings_;
};

/// Puts the model's linear model and its scale into a checkpoint.
void store_linear_model(TextModel& model, double scale, Archive& checkpoint);

/// Multiplies the network's logits and adds to them, in the model and in a checkpoint of it.
void adjust_output(TextModel& model, std::span<const double> factors, std::span<const double> offsets,
                   Archive& checkpoint);

/// As many as calibration can use, evenly spaced, for a model with so many labels.
std::vector<const datasets::TextExample*> even_sample(Examples dev, Id labels);

}  // namespace heed::tasks::detail
