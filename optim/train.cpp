#include <algorithm>
#include <cmath>
#include <heed/autograd/tape.hpp>
#include <heed/core/detail/collectives.hpp>
#include <heed/core/ranks.hpp>
#include <heed/optim/detail/checkpoint_files.hpp>
#include <heed/optim/detail/exchange.hpp>
#include <heed/optim/detail/long_phase.hpp>
#include <heed/optim/detail/output_lock.hpp>
#include <heed/optim/detail/reporter.hpp>
#include <heed/optim/detail/shard.hpp>
#include <heed/optim/detail/signals.hpp>
#include <heed/optim/detail/updater.hpp>
#include <heed/optim/train.hpp>

namespace heed::optim::detail {

using heed::detail::state_of;

namespace {

namespace collective = heed::detail::collective;

/// By the clock, a run goes on for at least this many times a save's duration before the next.
constexpr double work_per_save = 60;

/// Until one has been timed: the weights, their moments and the best weights, at a gigabyte a second.
double expected_save_seconds(const Parameters& parameters) {
  return 4 * sizeof(float) * static_cast<double>(parameters.count()) / 1e9;
}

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
  if (objective.source_epochs > 1 && objective.source_epochs != options.epochs) {
    throw Error("train: the batches were given {} epochs, but the loop goes by its own option, which is {}",
                objective.source_epochs, options.epochs);
  }
  if (training_noise()) throw Error("train: a Tape is open, which would leave dropout on for the dev score");
}

/// How the batches of all epochs fall into steps. No step spans two epochs.
struct Plan {
  std::vector<Index> batches;  // of each epoch
  Index steps = 0;

  Plan(const Objective& objective, const TrainOptions& options) {
    for (Index epoch = 0; epoch < options.epochs; ++epoch) {
      const Index count = objective.count(epoch);
      if (count < 1) throw Error("train: epoch {} has no batches", epoch + 1);
      batches.push_back(count);
      steps += ((count - 1) / options.accumulate) + 1;
    }
  }
};

/// Overwrites the copy that is there, so that there are never two.
void keep_weights(const Parameters& parameters, std::optional<Archive>& kept) {
  Archive copy;
  for (const Parameter& parameter : parameters.all()) {
    const std::string& path = parameter.path();
    const Shape shape = parameter.value().shape();
    const bool fits = kept && kept->contains(path) && kept->tensor(path).shape() == shape;
    copy.set(path, fits ? kept->tensor(path) : Tensor::empty(shape));
  }
  // Only now, so that running out of slots leaves the old copy whole.
  for (const Parameter& parameter : parameters.all())
    Tensor(copy.tensor(parameter.path())).assign(parameter.value());
  kept = std::move(copy);
}

/// Every rank runs the whole loop, on equal weights. Whatever could differ between them, such as the clock, a
/// signal or a score, is agreed on before the loop acts on it.
class Run {
 public:
  Run(Optimizer& optimizer, const Objective& objective, const TrainOptions& options)
      : optimizer_(optimizer),
        parameters_(updater_of(optimizer).parameters()),
        job_(objective),
        options_(options),
        plan_(objective, options),
        files_(optimizer, options, objective.fingerprint, plan_.steps),
        reporter_(this_rank() == 0 ? options.progress : Progress::quiet, options.epochs, plan_.steps) {}

  History go() {
    if (saves()) signals_.emplace();
    start();
    try {
      while (!state_.finished) advance();
    } catch (...) {
      parameters_.clear_gradients();
      throw;
    }
    finish();
    return state_.history;
  }

 private:
  bool saves() const { return !options_.out.empty(); }

  struct Agreement {
    int signal = 0;  // that any rank has caught
    bool save = false;
  };

  /// Also evens out the count of tapes, which a rank with an empty share may have opened fewer of.
  Agreement agree(bool wants_save) {
    std::uint64_t& tapes = state_of(parameters_).tape_count;
    Agreement agreed;
    for (const collective::Numbers& of_rank :
         collective::gather({signals_ ? SignalCatcher::caught() : 0.0, wants_save ? 1.0 : 0.0,
                             static_cast<double>(tapes)})) {
      agreed.signal = std::max(agreed.signal, static_cast<int>(of_rank[0]));
      agreed.save = agreed.save || of_rank[1] > 0;
      tapes = std::max(tapes, static_cast<std::uint64_t>(of_rank[2]));
    }
    return agreed;
  }

  void start() {
    parameters_.clear_gradients();
    state_ = files_.open();
    reporter_.describe_ranks();
    if (state_.finished_model) {
      reporter_.say(fmt::format("{}: this run has already finished, at step {}", options_.out, state_.step));
    } else if (state_.step != 0) {
      const bool is_inside = state_.epoch >= 0 && state_.epoch < options_.epochs && state_.batch >= 0 &&
                             state_.batch < plan_.batches[state_.epoch];
      if (!is_inside && !state_.finished && !(is_last_step() && state_.batch == 0 && evaluation_is_due())) {
        throw Error("{}: the position to resume at is outside the data", resume_file(options_.out));
      }
      reporter_.say(fmt::format("{}: resuming after step {} of {}", options_.out, state_.step, plan_.steps));
      saved_step_ = state_.step;
    }
  }

  bool is_last_step() const { return state_.epoch == options_.epochs; }

  /// Whether the step that was taken last is to be evaluated, and has not been.
  bool evaluation_is_due() const {
    const std::vector<Index>& evaluated = state_.history.step;
    if (state_.step == (evaluated.empty() ? 0 : evaluated.back())) return false;
    const Index every = options_.evaluate_every;
    return is_last_step() || (every > 0 ? state_.step % every == 0 : state_.batch == 0);
  }

  /// One step, and whatever is due after it.
  void advance() {
    const bool steps = !evaluation_is_due();  // a run that was stopped while it scored starts with that score
    if (steps) take_step();
    const bool evaluates = evaluation_is_due();
    bool saves_now = this_rank() == 0 && saves() && save_is_due(evaluates);
    if (evaluates) {
      require_finite_weights();
      // Scoring may take long, and more slots than a step: dying there must not cost the steps before it.
      if (saves_now && steps && options_.dev_score) {
        save();
        saves_now = options_.checkpoint_every > 0;
      }
      evaluate();
    }
    const bool has_lost_patience = options_.patience > 0 && state_.scores_since_best() >= options_.patience;
    state_.finished = !evaluation_is_due() && (is_last_step() || has_lost_patience);
    if (state_.finished) return;

    const Agreement agreed = agree(saves_now);
    if (agreed.signal != 0) stop(agreed.signal);
    if (agreed.save) save();
  }

  /// Whether `callback` ran to its end. Only a run that saves is cut short by a signal.
  bool completes(const std::function<void()>& callback) const {
    if (signals_) return run_until_signal(callback);
    callback();
    return true;
  }

  void take_step() {
    const Stopwatch stopwatch;
    const Index count = plan_.batches[state_.epoch];
    const Index end = state_.batch + std::min(options_.accumulate, count - state_.batch);
    const std::uint64_t first_tape = state_of(parameters_).tape_count;
    const float factor = options_.schedule.factor(state_.step, plan_.steps);

    Index tokens = 0;
    for (Index i = state_.batch; i < end; ++i) {
      const BatchLoss losses = forward_backward(parameters_, job_, state_.epoch, i);
      if (!std::isfinite(losses.unweighted_sum)) {
        throw failed_step(std::isnan(losses.unweighted_sum) ? "the loss is NaN" : "the loss is infinite",
                          first_tape, i + 1);
      }
      state_.loss_sum += losses.loss_sum;
      state_.loss_weight += losses.loss_weight;
      tokens += losses.tokens;
    }
    sum_gradients_over_ranks(parameters_);
    if (const auto parameter = updater_of(optimizer_).step_in_loop(factor)) {
      throw failed_step(fmt::format("the gradient of {} is NaN or overflows", *parameter), first_tape, end);
    }

    reporter_.stepped(++state_.step, state_.epoch + 1, mean_loss(), tokens, stopwatch.seconds());
    state_.batch = end == count ? 0 : end;
    if (end == count) ++state_.epoch;
  }

  double mean_loss() const { return state_.loss_weight > 0 ? state_.loss_sum / state_.loss_weight : 0; }

  /// Rank 0's score; nothing if a signal has cut any rank's scoring short.
  std::optional<double> dev_score() {
    reporter_.wipe();  // the callback may print
    const std::uint64_t tapes = state_of(parameters_).tape_count;
    double score = 0;
    const bool completed = completes([&] { score = options_.dev_score(); });
    const auto of_ranks = collective::gather({score, completed ? 1.0 : 0.0});
    if (std::ranges::all_of(of_ranks, [](const auto& of_rank) { return of_rank[1] > 0; }))
      return of_ranks[0][0];
    state_of(parameters_).tape_count = tapes;
    return std::nullopt;
  }

  /// Adds a row to the history, unless a signal cuts the scoring short.
  void evaluate() {
    const bool last = is_last_step();
    History& history = state_.history;
    bool is_best = true;
    if (options_.dev_score || last) {
      const AveragedWeights averaged(optimizer_);
      if (options_.dev_score) {
        const std::optional<double> score = dev_score();
        if (!score) return;
        if (!std::isfinite(*score)) throw divergence(state_.step, fmt::format("the dev score is {}", *score));
        is_best = options_.keep_last || history.best < 0 || *score > history.dev_score[history.best];
        history.dev_score.push_back(*score);
      }
      // After the last step, the parameters themselves can stand for the best.
      if (is_best && last && !updater_of(optimizer_).averages()) {
        state_.best_weights.reset();
      } else if (is_best && (last || !options_.keep_last || options_.patience > 0)) {
        keep_weights(parameters_, state_.best_weights);
      }
    }
    if (is_best) history.best = std::ssize(history.step);
    const double part =
        last ? 0 : static_cast<double>(state_.batch) / static_cast<double>(plan_.batches[state_.epoch]);
    history.step.push_back(state_.step);
    history.epoch.push_back(static_cast<double>(state_.epoch) + part);
    history.loss.push_back(mean_loss());
    state_.loss_sum = state_.loss_weight = 0;
    reporter_.evaluated(history);
  }

  void finish() {
    History& history = state_.history;
    if (state_.finished_model) {
      if (options_.amend) options_.amend(*state_.finished_model);
      return;
    }
    if (state_.step < plan_.steps)
      reporter_.say(fmt::format("stopped early: no better dev score in {} tries", options_.patience));
    if (history.step[history.best] != state_.step)
      reporter_.say(
          fmt::format("keeping the weights of step {}, which scored best", history.step[history.best]));
    if (state_.best_weights) load(*state_.best_weights, parameters_, {.group = ""});
    broadcast_weights(parameters_);  // CPUs of different kinds round their updates differently
    write_model();
    // No rank gets past this before the model is written, so a script may go on to read it.
    if (const int signal = agree(false).signal; signal != 0)
      throw Interrupted(signal, fmt::format("interrupted, but {} is finished", options_.out));
  }

  /// If it is stopped or fails, the steps are saved, so that a resumed run need only do this again.
  void write_model() {
    Archive model = files_.model(state_);
    int signal = 0;
    try {
      if (options_.amend) completes([&] { options_.amend(model); });
      signal = agree(false).signal;
      if (signal == 0 && saves()) files_.write_finished_model(std::move(model));
    } catch (...) {
      if (saves()) save_to_stop();
      throw;
    }
    if (signal != 0) stop(signal);
  }

  // Saving.

  bool save_is_due(bool evaluates) const {
    if (options_.checkpoint_every > 0) return state_.step % options_.checkpoint_every == 0;
    const double unsaved = since_save_.seconds();
    const double least = work_per_save * save_seconds_;
    return unsaved >= options_.checkpoint_seconds.value_or(std::max(60.0, least)) ||
           (evaluates && unsaved >= least);
  }

  void save() {
    require_finite_weights();
    const Stopwatch stopwatch;
    files_.write_resume_file(state_);
    // Whoever says when to save may count on the file.
    if (options_.checkpoint_every > 0 || options_.checkpoint_seconds) files_.finish_writing();
    saved_step_ = state_.step;
    save_seconds_ = stopwatch.seconds();
    since_save_ = {};
  }

  void save_to_stop() {
    save();
    files_.finish_writing();
  }

  [[noreturn]] void stop(int signal) {
    save_to_stop();
    collective::barrier();  // the run is saved only once rank 0 is here
    throw Interrupted(signal, fmt::format("interrupted: step {} of {} is saved in {}; to go on, run the same "
                                          "again and ask to --resume",
                                          state_.step, plan_.steps, resume_file(options_.out)));
  }

  // Divergence.

  /// A finite gradient can still take a step too far, and such weights must not be scored or saved.
  void require_finite_weights() const {
    for (const Parameter& parameter : parameters_.all()) {
      const Tensor value = parameter.value();
      if (!parameter.frozen() && !std::isfinite(kernels::dot(value.data(), value.data(), value.size()))) {
        throw divergence(state_.step, fmt::format("the weights of {} are NaN or overflow", parameter.path()));
      }
    }
  }

  /// To name the op at fault, runs this step's batches again, up to `end` and with the same noise.
  Error failed_step(const std::string& cause, std::uint64_t first_tape, Index end) {
    parameters_.clear_gradients();
    state_of(parameters_).tape_count = first_tape;
    try {
      for (Index i = state_.batch; i < end; ++i) check_shard(parameters_, job_, state_.epoch, i);
    } catch (const Error& error) {
      return divergence(state_.step + 1, fmt::format("{} ({})", cause, error.what()));
    }
    collective::barrier();  // throws what another rank has found in its share
    return divergence(state_.step + 1, cause);
  }

  Error divergence(Index step, const std::string& cause) const {
    const std::string kept =
        saved_step_ == 0 ? "" : fmt::format("; {} holds step {}", resume_file(options_.out), saved_step_);
    return {"train: at step {} {}; a lower learning rate may help{}", step, cause, kept};
  }

  Optimizer& optimizer_;
  Parameters& parameters_;
  const Objective& job_;
  const TrainOptions& options_;
  Plan plan_;
  CheckpointFiles files_;
  Reporter reporter_;
  std::optional<SignalCatcher> signals_;
  TrainingState state_;

  Index saved_step_ = 0;  // 0 until the resume file is this run's
  double save_seconds_ = expected_save_seconds(parameters_);
  Stopwatch since_save_;
};

}  // namespace

History train(Optimizer& optimizer, const Objective& objective, const TrainOptions& options) {
  collective::join();
  try {
    validate(objective, options);
    std::optional<OutputLock> lock;
    if (!options.out.empty() && this_rank() == 0) lock.emplace(options.out);
    check_output(options);
    return Run(optimizer, objective, options).go();
  } catch (const std::exception& error) {
    collective::give_up(error.what());
    throw;
  } catch (...) {
    collective::give_up("an exception that is no std::exception");
    throw;
  }
}

}  // namespace heed::optim::detail
