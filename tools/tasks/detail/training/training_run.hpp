#pragma once

#include <heed/optim/train.hpp>
#include <heed/tasks/detail/progress.hpp>
#include <heed/tasks/detail/task_model.hpp>
#include <heed/tasks/detail/training/fingerprints.hpp>
#include <heed/tasks/detail/training/hyperparameters.hpp>
#include <heed/tasks/detail/updates/seen_texts.hpp>
#include <optional>
#include <string>

namespace heed::tasks::detail {

/// The data that picks the best model.
struct DevSet {
  Index items = 0;     // what the score counts; with none, nothing is scored
  Index examples = 0;  // what its progress counts
  std::uint64_t fingerprint = 0;
  std::function<double(const OnProgress&)> score{};
  Index steps_between_scores = 0;  // 0 is an epoch
  bool keeps_last = false;         // whatever it scores, as when it cannot show what an update forgets

  bool can_choose(const Hyperparameters& hyperparameters) const {
    return items > 0 && items >= hyperparameters.least_dev_items;
  }
};

/// What a task gives the training loop, apart from its batches and its loss.
struct TrainingPlan {
  Hyperparameters hyperparameters;
  Archive description;  // the checkpoint without its weights
  DevSet dev;
  std::vector<optim::Group> groups{};
  /// What a resumed run must share, beyond the description.
  Settings run_settings{};
  /// Adds to the checkpoint of the best model, whose weights are in the parameters by then.
  std::function<void(Archive&)> finalise{};
};

/// Sets up the training loop for any task: its files, its optimiser, and what a resumed run takes over.
class TrainingRun {
 public:
  /// `data` is the fingerprint of the training data as it was given. Throws if the output is refused, or the
  /// run to resume or the model to start from cannot be read.
  TrainingRun(const char* task, TrainOptions options, std::uint64_t data);

  const char* task() const { return task_; }
  const TrainOptions& options() const { return options_; }
  /// The model to start from, or null.
  const Archive* parent() const { return parent_ ? &*parent_ : nullptr; }
  /// Frees the parent's weights, once they have been copied.
  void release_parent_weights();
  /// The description of the run of this task that is to be resumed, finished or not; or null.
  const Archive* stopped() const { return stopped_ ? &*stopped_ : nullptr; }

  /// A run that Heed 0.2 began is resumed by that release's rules, or its data would not be the same.
  bool began_in_0_2() const {
    return stopped_ && (!stopped_->contains("origin") || stopped_->contains("origin/began_in"));
  }

  /// Whether the run is an update: the parent has the same task, and must keep what it knows.
  bool updates() const { return updates_; }
  /// How many labels the parent of an update has, which come first; or 0.
  Id old_labels() const { return updates_ ? static_cast<Id>(list_in(*parent_, "labels").size()) : 0; }
  /// The texts that the parent of an update has learned.
  const SeenTexts& seen() const { return seen_; }
  /// Takes the hashes of the texts to learn from, once any dev set is held out.
  void learns_from(std::vector<std::uint64_t> hashes);
  /// Of the texts that the parent of an update has learned, about how many the run lacks. 0 if hardly any.
  Index texts_left_behind() const { return left_behind_; }
  /// Whether the run has fewer texts than it lacks. They then cannot choose weights or calibrate.
  bool is_small_update() const { return std::ssize(hashes_) < left_behind_; }

  /// A run for a fold of cross-validation, with the settings of `description`. It saves and prints nothing.
  TrainingRun fold(const Archive& description) const;
  bool is_fold() const { return is_fold_; }
  bool has_finished() const { return stopped_ && stopped_->contains("origin/settings"); }

  /// Turns defaults into the run's settings. Those of a stopped run override them, since another release may
  /// have other defaults. The user's options override both, so that the loop can refuse those that changed.
  template <class AnySettings>
  AnySettings resolve(AnySettings settings) const {
    if (stopped_) restore(settings.fields(), *stopped_);
    settings.apply(options_);
    return settings;
  }

  /// For the model that is to be trained. With a parent, its weights are left uninitialised.
  ParametersOptions parameters_options(const Hyperparameters& hyperparameters) const;

  /// Records the word vectors that were read to start from.
  void starts_from(const Archive& vectors) { starting_weights_ = in_hex(fingerprint_of_tensors(vectors)); }

  void note(const std::string& line) const { detail::note(options_, line); }
  void warn(const std::string& line) const { detail::warn(options_, line); }
  /// Warns if the vocabulary fails to spell much of the training text.
  void note_unknown_pieces(Index unknown, Index all) const;
  /// Warns if a model has far more embedding `rows` than its vocabulary has `pieces`.
  void note_unused_rows(Index pieces, Index rows) const;
  /// For work that may take long. It shows how far it is, and lets a signal stop the run.
  OnProgress progress(std::string name, Index total) const;

  /// Trains `model`, and returns the finished one as its checkpoint holds it. On rank 0 that has
  /// `evaluate(finished, progress)` as its `dev_report`, if there is a dev set.
  template <class Own>
  std::shared_ptr<const Own> train(Own& model, const auto& data, const auto& loss, const TrainingPlan& plan,
                                   const auto& evaluate) const {
    if (has_finished_in_place(plan)) return load_model<Own>(read_archive(options_.out));
    optim::AdamW adam(model.parameters, adam_options(plan));
    optim::TrainOptions loop = loop_options(plan);
    std::shared_ptr<Own> finished;
    loop.finalise = [&](Archive& checkpoint) {
      finalise(plan, checkpoint);
      finished = load_model<Own>(checkpoint);
      const auto scoring = [&](const OnProgress& progress) { return evaluate(*finished, progress); };
      score_finished(plan, model, *finished, scoring, checkpoint);
    };
    optim::train(adam, data, loss, loop);
    return finished;
  }

 private:
  static optim::AdamOptions adam_options(const TrainingPlan& plan);
  optim::TrainOptions loop_options(const TrainingPlan& plan) const;
  void read_stopped_run();
  bool is_in_place() const;
  void finalise(const TrainingPlan& plan, Archive& model) const;
  void score_finished(const TrainingPlan& plan, const TaskModel& trained, TaskModel& finished,
                      const std::function<Report(const OnProgress&)>& evaluate, Archive& checkpoint) const;
  /// Whether the run has finished, and overwritten the model that it started from. The loop would not
  /// recognise such a run. Throws if the options differ from that run's.
  bool has_finished_in_place(const TrainingPlan& plan) const;

  const char* task_;
  TrainOptions options_;
  std::string data_;
  std::optional<Archive> stopped_;
  std::optional<Archive> parent_;
  std::string starting_weights_ = "random";
  bool updates_ = false;
  bool is_fold_ = false;
  SeenTexts seen_;
  std::vector<std::uint64_t> hashes_;
  Index examples_ = 0;
  Index left_behind_ = 0;
};

}  // namespace heed::tasks::detail
