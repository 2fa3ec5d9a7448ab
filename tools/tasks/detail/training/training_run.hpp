#pragma once

#include <cstdint>
#include <heed/optim/train.hpp>
#include <heed/tasks/detail/progress.hpp>
#include <heed/tasks/detail/training/hyperparameters.hpp>
#include <optional>
#include <string>
#include <string_view>

namespace heed::tasks::detail {

/// The data that picks the best model.
struct DevSet {
  Index items = 0;     // what the score counts; with none, nothing is scored
  Index examples = 0;  // what its progress counts
  std::uint64_t fingerprint = 0;
  std::function<double(const Progress&)> score{};
  Index steps_between_scores = 0;  // 0 is an epoch

  bool can_choose(const Hyperparameters& hyperparameters) const {
    return items > 0 && items >= hyperparameters.least_dev_items;
  }
};

/// All that a task hands to the loop, but for its batches and its loss.
struct TrainingPlan {
  Hyperparameters hyperparameters;
  Archive description;  // the checkpoint without its weights
  DevSet dev;
  std::vector<optim::Group> groups{};
  /// What a resumed run must share, beyond the description.
  Settings run_settings{};
  /// Adds to the checkpoint of the best model, whose weights are in the parameters by then.
  std::function<void(Archive&)> amend{};
};

/// The one set-up of the training loop: its files, its optimiser, and what a resumed run takes over.
class TrainingRun {
 public:
  /// Throws if the output is refused, or the run to resume cannot be read.
  TrainingRun(std::string_view task, TrainOptions options);

  const TrainOptions& options() const { return options_; }
  /// The description of the run of this task that is to be resumed, or null.
  const Archive* stopped() const { return stopped_ ? &*stopped_ : nullptr; }

  /// Turns defaults into the run's settings. Those of a stopped run take their place, since another release
  /// may have tuned them. The user's options go on top, so that the loop refuses those that have changed.
  template <class AnySettings>
  AnySettings settle(AnySettings settings) const {
    if (stopped_) restore(settings.fields(), *stopped_);
    settings.apply(options_);
    return settings;
  }

  /// For the model that is to be trained.
  ParametersOptions parameters_options(const Hyperparameters& hyperparameters) const;

  /// Records the weights or word vectors that were read to start from.
  void starts_from(const Archive& weights);

  /// Prints a line, on rank 0 of a verbose run.
  void note(const std::string& line) const;
  /// Warns if the vocabulary fails to spell much of the training text.
  void note_unknown_pieces(Index unknown, Index all) const;
  /// For work that may take long. It shows how far it is, and lets a signal stop the run.
  Progress progress(std::string name, Index total) const;

  /// Trains, and returns the checkpoint of the best model.
  template <class Data, class Loss>
  Archive train(Parameters& parameters, const Data& data, const Loss& loss, const TrainingPlan& plan) const {
    Archive best;
    optim::AdamW adam(parameters, adam_options(plan));
    optim::train(adam, data, loss, loop_options(plan, best));
    return best;
  }

 private:
  static optim::AdamOptions adam_options(const TrainingPlan& plan);
  optim::TrainOptions loop_options(const TrainingPlan& plan, Archive& best) const;

  TrainOptions options_;
  std::optional<Archive> stopped_;
  std::string starting_weights_ = "random";
};

std::uint64_t fingerprint_of_tensors(const Archive& weights);

/// Of texts with their translations.
template <class Example>
std::uint64_t fingerprint_of(std::span<const Example> examples) {
  std::uint64_t hash = fnv1a("");
  for (const auto& [text, answer] : examples)
    hash = fnv1a("\n", fnv1a(answer, fnv1a("\t", fnv1a(text, hash))));
  return hash;
}

}  // namespace heed::tasks::detail
