#include <algorithm>
#include <heed/core/detail/collectives.hpp>
#include <heed/core/host.hpp>
#include <heed/core/ranks.hpp>
#include <heed/optim/detail/checkpointer.hpp>
#include <heed/optim/detail/long_phase.hpp>
#include <heed/optim/detail/loop_checks.hpp>

namespace heed::optim::detail {

namespace collective = heed::detail::collective;

Checkpointer::Checkpointer(OptimizerSet& optimizers, const TrainOptions& options, std::uint64_t fingerprint,
                           Index steps, TrainingState& state)
    : parameters_(optimizers.parameters()),
      options_(options),
      state_(state),
      steps_(steps),
      files_(optimizers, options, fingerprint, steps),
      // A first guess: the weights, their two moments and the best weights, at a gigabyte a second.
      save_seconds_(4 * sizeof(float) * static_cast<double>(parameters_.count()) / 1e9) {
  const heed::detail::Host* host = heed::detail::Host::current();
  if (saves() && (host == nullptr || !host->handles_signals)) signals_.emplace();
  parameters_.clear_gradients();
  state = files_.open();
  if (!state.finished_model) saved_step_ = state.step;
}

void Checkpointer::after_step(bool evaluates) {
  wants_save_ = this_rank() == 0 && saves() && save_is_due(evaluates);
  // Scoring may take long, and more memory than a step. A crash there must not cost the steps before it.
  if (wants_save_ && evaluates && options_.dev_score && saved_step_ != state_.step) {
    save();
    wants_save_ = options_.checkpoint_every > 0;
  }
}

void Checkpointer::save_or_stop() {
  if (const int signal = agree(); signal != 0) stop(signal);
  if (wants_save_) save();
}

void Checkpointer::write_model() {
  Archive model = files_.model(state_);
  int signal = 0;
  try {
    if (options_.finalise) run_interruptibly([&] { options_.finalise(model); });
    signal = agree();
    if (signal == 0 && saves()) files_.write_finished_model(std::move(model));
  } catch (...) {
    if (saves()) save(/*waits_for_disk=*/true);
    throw;
  }
  if (signal != 0) stop(signal);
  // No rank gets past this before the model is written, so a script may go on to read it.
  signal = agree();
  if (signal != 0) throw Interrupted(signal, fmt::format("interrupted, but {} is finished", options_.out));
}

bool Checkpointer::run_interruptibly(const std::function<void()>& callback) const {
  if (signals_) return run_until_signal(callback);
  callback();
  return true;
}

std::string Checkpointer::last_save() const {
  return saved_step_ == 0 ? "" : fmt::format("; {} holds step {}", resume_file(options_.out), saved_step_);
}

bool Checkpointer::save_is_due(bool evaluates) const {
  if (options_.checkpoint_every > 0) return state_.step % options_.checkpoint_every == 0;
  const double unsaved = since_save_.seconds();
  const double min_interval = 60 * save_seconds_;  // keeps saving below 2% of the time
  return unsaved >= options_.checkpoint_seconds.value_or(std::max(60.0, min_interval)) ||
         (evaluates && unsaved >= min_interval);
}

int Checkpointer::agree() {
  // A rank with an empty shard may have opened fewer tapes, so their count is evened out too.
  std::uint64_t& tapes = heed::detail::state_of(parameters_).tape_count;
  int signal = 0;
  for (const collective::Numbers& of_rank : collective::gather(
           {signals_ ? SignalCatcher::caught() : 0.0, wants_save_ ? 1.0 : 0.0, static_cast<double>(tapes)})) {
    signal = std::max(signal, static_cast<int>(of_rank[0]));
    wants_save_ = wants_save_ || of_rank[1] > 0;
    tapes = std::max(tapes, static_cast<std::uint64_t>(of_rank[2]));
  }
  return signal;
}

void Checkpointer::save(bool waits_for_disk) {
  require_finite_weights(parameters_, state_.step);
  const Stopwatch stopwatch;
  files_.write_resume_file(state_);
  // A caller who chooses when to save may count on the file being there.
  if (waits_for_disk || options_.checkpoint_every > 0 || options_.checkpoint_seconds) files_.finish_writing();
  saved_step_ = state_.step;
  save_seconds_ = stopwatch.seconds();
  since_save_ = {};
}

void Checkpointer::stop(int signal) {
  save(/*waits_for_disk=*/true);
  collective::barrier();  // the run is saved only once rank 0 is here
  throw Interrupted(signal, fmt::format("interrupted: step {} of {} is saved in {}; to go on, run the same "
                                        "again and ask to --resume",
                                        state_.step, steps_, resume_file(options_.out)));
}

}  // namespace heed::optim::detail
