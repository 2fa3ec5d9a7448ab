#include <cmath>
#include <heed/autograd/detail/variable.hpp>
#include <heed/autograd/tape.hpp>
#include <heed/core/detail/collectives.hpp>
#include <heed/core/kernels/updates.hpp>
#include <heed/optim/detail/data_parallel.hpp>
#include <heed/optim/detail/loop_checks.hpp>

namespace heed::optim::detail {

void validate(const Objective& objective, const TrainOptions& options) {
  const auto at_least = [](Index least, const char* name, Index value) {
    if (value < least) throw Error("train: {} must be at least {}, not {}", name, least, value);
  };
  at_least(1, "epochs", options.epochs);
  at_least(1, "accumulate", options.accumulate);
  at_least(0, "evaluate_every", options.evaluate_every);
  at_least(0, "patience", options.patience);
  at_least(0, "checkpoint_every", options.checkpoint_every);
  if (const double seconds = options.checkpoint_seconds.value_or(0); std::isnan(seconds) || seconds < 0) {
    throw Error("train: checkpoint_seconds must be at least 0, not {}", seconds);
  }
  if (options.resume && options.out.empty()) throw Error("train: resume needs an `out` to resume from");
  if (options.patience > 0 && !options.dev_score) throw Error("train: patience needs a dev_score to wait on");
  if (options.schedule.plateau_patience > 0 && !options.dev_score)
    throw Error("train: plateau_patience needs a dev_score to follow");
  if (objective.source_epochs > 1 && objective.source_epochs != options.epochs) {
    throw Error("train: the batches were given {} epochs, but the loop goes by its own option, which is {}",
                objective.source_epochs, options.epochs);
  }
  if (training_noise()) throw Error("train: a Tape is open, which would leave dropout on for the dev score");
}

void require_finite_weights(const Parameters& parameters, Index step) {
  for (const Parameter& parameter : parameters.all()) {
    const Tensor value = parameter.value();
    if (!parameter.frozen() && !std::isfinite(kernels::dot(value.data(), value.data(), value.size())))
      throw Divergence(step, fmt::format("the weights of {} are NaN or overflow", parameter.path()));
  }
}

Divergence diagnose_step(const std::string& cause, Parameters& parameters, const Objective& objective,
                         const TrainingState& state, Index end, std::uint64_t first_tape) {
  parameters.clear_gradients();
  heed::detail::state_of(parameters).tape_count = first_tape;
  try {
    for (Index i = state.batch; i < end; ++i) check_shard(parameters, objective, state.epoch, i);
  } catch (const Error& error) {
    return {state.step + 1, fmt::format("{} ({})", cause, error.what())};
  }
  heed::detail::collective::barrier();  // throws what another rank has found in its shard
  return {state.step + 1, cause};
}

}  // namespace heed::optim::detail
