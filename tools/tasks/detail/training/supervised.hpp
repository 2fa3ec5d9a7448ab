#pragma once

#include <heed/tasks/detail/backbone_model.hpp>
#include <heed/tasks/detail/training/batches.hpp>
#include <heed/tasks/detail/training/start.hpp>

namespace heed::tasks::detail {

/// Trains a backbone, whichever the options ask for, under the heads of a task. The task makes one, adds to
/// its `description`, builds its model from that, sets `loss` and the members after it, and calls `train`.
class SupervisedTraining : public BackboneSetup {
 public:
  /// Throws if the options contradict each other, or the examples have no text.
  SupervisedTraining(TrainingRun& run, const TrainingExamples& examples, const Recipe& recipe);

  /// Whether the dev set is to calibrate the model. If not, an update keeps its parent's calibration.
  bool calibrates_on_dev_set() const {
    return run.began_in_0_2() || (dev.can_choose(hyperparameters) && !is_partial_update);
  }
  /// Copies settings from the parent of an update.
  void inherit(const Fields& settings);
  /// Throws if the model knows none of the dev set's labels, since every score would then be 0.
  void check_dev_labels(const datasets::Vocabulary& dev_labels) const;

  /// As TrainingRun::train. Warns if the model has learned nothing.
  template <class Own>
  std::shared_ptr<const Own> train(Own& model, const auto& evaluate) {
    const TrainingPlan plan = plan_for(model);
    const TrainingData data = prepare(model);
    std::shared_ptr<const Own> finished = run.train(model, data, loss, plan, evaluate);
    if (finished->dev_report) warn_if_failed(ReportData::of(*finished->dev_report).main);
    return finished;
  }

  TrainingRun& run;
  /// The examples show too little of what the parent knows to choose weights or to calibrate by.
  bool is_partial_update = run.is_small_update();

  std::function<Tensor(const TrainingBatch&)> loss;
  DevSet dev;
  /// Scores the current weights on the dev set, instead of `dev.score`.
  std::function<DevScore(const OnProgress&)> score;
  std::optional<datasets::Corpus> characters;  // for a head that finds the words of running text
  std::function<void(Archive&)> finalise;      // these two as in TrainingPlan
  Settings run_settings;
  std::function<void()> on_start;  // called once the model has its initial weights
  LabelRows label_rows;
  std::string_view advice;  // what else may help a model that has learned nothing, ending in ", "

 private:
  TrainingPlan plan_for(BackboneModel& model);
  /// Gives the model its initial weights, and returns the batches.
  TrainingData prepare(BackboneModel& model);
  void warn_if_failed(const DevScore& result) const;
};

}  // namespace heed::tasks::detail
