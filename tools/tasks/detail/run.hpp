#pragma once

#include <cstdint>
#include <heed/optim/train.hpp>
#include <heed/tasks/options.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace heed::tasks::detail {

/// AdamW's options, from any kind of recipe.
optim::AdamOptions adam_options_in(const auto& recipe) {
  return {.learning_rate = recipe.learning_rate,
          .beta2 = recipe.beta2,
          .weight_decay = recipe.weight_decay,
          .decay_vectors = false,
          .clip_norm = recipe.clip_norm,
          .average_decay = recipe.average_decay};
}

/// What every task does around the training loop: it names the files, and says what a resumed run must share.
class Run {
 public:
  /// Throws if the output is refused, or the run to resume cannot be read.
  Run(std::string_view task, const TrainOptions& options);

  /// The settings and vocabularies of the run of this task that is to be resumed, or null. They take the
  /// place of the defaults, which another release may have tuned. The user's options still go on top, so that
  /// the loop refuses those that have changed.
  const Archive* stopped() const { return stopped_ ? &*stopped_ : nullptr; }

  /// Records the weights or word vectors that were read to start from.
  void starts_from(const Archive& weights);

  /// Prints a line, on rank 0 of a verbose run.
  void note(const std::string& line) const;
  /// Warns if the vocabulary of the model to start from fails to spell much of the training text.
  void note_unknown_pieces(Index unknown, Index all) const;
  /// Warns if a BERT's vocabulary is shorter than its table by more than the usual padding.
  void note_spare_rows(Index pieces, Index rows) const;

  /// Trains, and returns the checkpoint of the best model. `loop` need not have the files or the progress.
  template <class Data, class Loss>
  Archive train(optim::Optimizer& optimizer, const Data& data, const Loss& loss, optim::TrainOptions loop,
                std::uint64_t dev_fingerprint) const {
    Archive best;
    optim::train(optimizer, data, loss, completed(std::move(loop), dev_fingerprint, best));
    return best;
  }

 private:
  optim::TrainOptions completed(optim::TrainOptions loop, std::uint64_t dev_fingerprint, Archive& best) const;

  TrainOptions options_;
  std::optional<Archive> stopped_;
  std::string starting_weights_ = "random";
};

}  // namespace heed::tasks::detail
