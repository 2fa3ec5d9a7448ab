#pragma once

#include <heed/tasks/detail/training/batches.hpp>
#include <heed/tasks/detail/training/conclusion.hpp>
#include <heed/tasks/detail/training/fine_tuning.hpp>
#include <heed/tasks/detail/training/start.hpp>

namespace heed::tasks::detail {

/// Trains a backbone, whichever the options ask for, under the heads of a task. The task makes one, adds to
/// its `description`, builds its model from that, and calls `train`.
class SupervisedTraining : public Start {
 public:
  /// What a task brings.
  struct Job {
    DevSet dev;
    std::function<Tensor(const TrainingBatch&)> loss;
    /// Scores the model as it now stands. It takes the place of `dev.score`.
    std::function<DevScore(const OnProgress&)> score;
    std::optional<datasets::Corpus> characters{};
    std::function<void(Archive&)> amend{};  // these two as in TrainingPlan
    Conclude conclude{};
    Settings run_settings{};
    std::vector<optim::Group> groups{};  // beside those of the backbone
    std::function<void()> begin{};       // once the first weights are in the model
    LabelRows label_rows{};
    std::string_view advice{};  // what else may help a model that has learned nothing, ending in ", "
  };

  /// Throws if the options contradict each other, or the examples have no text.
  SupervisedTraining(TrainingRun& run, const TrainingExamples& examples, const Recipe& recipe);

  /// Whether the dev set is to calibrate the model. If not, an update keeps its parent's calibration.
  bool calibrates_on(const DevSet& dev) const {
    return run.began_in_0_2() || (dev.can_choose(hyperparameters) && !is_partial_update);
  }
  /// Copies settings from the parent of an update.
  void inherit(const Fields& settings);

  /// Throws if the model knows none of the dev set's labels, since every score would then be 0.
  void check_dev_labels(const datasets::Vocabulary& dev_labels) const;
  /// Warns if the model has learned nothing.
  void train(BackboneModel& model, Job job);

  TrainingRun& run;

  /// The examples show too little of what the parent knows to choose weights or to calibrate by.
  bool is_partial_update = run.is_small_update();

 private:
  void warn_if_failed(const DevScore& result, std::string_view advice) const;
};

}  // namespace heed::tasks::detail
