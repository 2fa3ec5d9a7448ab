#pragma once

#include <heed/optim/detail/training_state.hpp>

// What the training loop refuses: options that make no sense, and a run that has diverged.
namespace heed::optim::detail {

void validate(const Objective& objective, const TrainOptions& options);

/// A value is no longer finite. The loop catches this, to add where the last checkpoint lies.
struct Divergence : Error {
  Divergence(Index step, const std::string& cause)
      : Error("train: at step {} {}; a lower learning rate may help", step, cause) {}
};

/// A finite gradient can still take a step too far, and such weights must not be scored or saved.
void require_finite_weights(const Parameters& parameters, Index step);

/// Names the op at fault. To find it, this repeats the batches [state.batch, end) with every op checked, and
/// with the same noise: `first_tape` is the count of tapes before the step.
Divergence diagnose_step(const std::string& cause, Parameters& parameters, const Objective& objective,
                         const TrainingState& state, Index end, std::uint64_t first_tape);

}  // namespace heed::optim::detail
