// The training loop. Every rank runs all of it, on equal weights.
#include <algorithm>
#include <cmath>
#include <heed/core/detail/collectives.hpp>
#include <heed/core/ranks.hpp>
#include <heed/optim/detail/checkpointer.hpp>
#include <heed/optim/detail/data_parallel.hpp>
#include <heed/optim/detail/loop_checks.hpp>
#include <heed/optim/detail/output_lock.hpp>
#include <heed/optim/detail/reporter.hpp>

namespace heed::optim::detail {

namespace collective = heed::detail::collective;

namespace {

class Trainer {
 public:
  Trainer(const Optimizers& optimizers, const Objective& objective, const TrainOptions& options)
      : optimizers_(optimizers), objective_(objective), options_(options) {}

  History run() try {
    start();
    while (!state_.finished) {
      if (!evaluation_is_due()) take_step();  // a resumed run may have stopped just before an evaluation
      checkpointer_.after_step(evaluation_is_due());
      if (evaluation_is_due()) evaluate();
      state_.finished = !evaluation_is_due() && (is_last_step() || has_lost_patience());
      if (!state_.finished) checkpointer_.save_or_stop();
    }
    finish();
    return state_.history;
  } catch (const Divergence& divergence) {
    parameters_.clear_gradients();
    throw Error(divergence.what() + checkpointer_.last_save());
  } catch (...) {
    parameters_.clear_gradients();
    throw;
  }

 private:
  /// Adds up the gradients of `accumulate` batches over all ranks, and updates the weights.
  void take_step() {
    const Stopwatch stopwatch;
    const MetricLog log(state_.metrics, "");
    const Index count = batches_.per_epoch[state_.epoch];
    const Index end = state_.batch + std::min(options_.accumulate, count - state_.batch);
    follow_schedule(state_.step);
    const auto diverged = [&, first_tape = tape_count()](const std::string& cause, Index last) {
      return diagnose_step(cause, parameters_, objective_, state_, last + 1, first_tape);
    };

    BatchLoss total;
    for (Index i = state_.batch; i < end; ++i) {
      const BatchLoss loss = forward_backward(parameters_, objective_, state_.epoch, i);
      if (!std::isfinite(loss.unweighted_sum))
        throw diverged(std::isnan(loss.unweighted_sum) ? "the loss is NaN" : "the loss is infinite", i);
      state_.loss_sum += loss.loss_sum;
      state_.loss_weight += loss.loss_weight;
      total.loss_sum += loss.loss_sum;
      total.loss_weight += loss.loss_weight;
      total.tokens += loss.tokens;
    }
    sum_gradients_over_ranks(parameters_);
    const GradientNorm norm = optimizers_.step();
    if (norm.non_finite)
      throw diverged(fmt::format("the gradient of {} is NaN or overflows", *norm.non_finite), end - 1);

    const Step step{++state_.step, total.loss_weight > 0 ? total.loss_sum / total.loss_weight : 0, norm.value,
                    optimizers_.learning_rate()};
    reporter_.stepped(step, state_.epoch + 1, state_.mean_loss(), total.tokens, stopwatch.seconds());
    state_.batch = end == count ? 0 : end;
    if (end == count) ++state_.epoch;
    if (options_.on_step) {
      reporter_.wipe();  // the callback may print
      options_.on_step(step);
    }
    if (!options_.dev_score || !evaluation_is_due()) parameters_.clear_gradients();
  }

  /// Scores the model, keeps it if it is the best, and adds a row to the history. A signal may cancel this.
  void evaluate() {
    require_finite_weights(parameters_, state_.step);
    const bool last = is_last_step();
    History& history = state_.history;
    bool is_best = true;
    if (options_.dev_score || last) {
      const auto averaged = optimizers_.averaged_weights();
      if (options_.dev_score) {
        const std::optional<double> score = dev_score();
        if (!score) return;
        is_best = options_.keep_last || history.best < 0 || *score > history.dev_score[history.best];
        history.dev_score.push_back(*score);
      }
      if (is_best && last && !optimizers_.averages()) {
        state_.best_weights.reset();  // the parameters hold the best weights, and will not change again
      } else if (is_best && (last || !options_.keep_last || options_.patience > 0)) {
        copy_weights(parameters_, state_.best_weights);
      }
    }
    if (is_best) history.best = std::ssize(history.step);
    const double fraction =
        last ? 0 : static_cast<double>(state_.batch) / static_cast<double>(batches_.per_epoch[state_.epoch]);
    history.step.push_back(state_.step);
    history.epoch.push_back(static_cast<double>(state_.epoch) + fraction);
    history.loss.push_back(state_.mean_loss());
    state_.loss_sum = state_.loss_weight = 0;
    state_.metrics.end_row(history);
    reporter_.evaluated(history);
  }

  /// Rank 0's score; nothing if a signal has cancelled any rank's scoring.
  std::optional<double> dev_score() {
    reporter_.wipe();  // the callback may print
    const std::uint64_t tapes = tape_count();
    const MetricSums metrics = state_.metrics;
    const MetricLog log(state_.metrics, "dev_");
    double score = 0;
    const bool completed = checkpointer_.run_interruptibly([&] { score = options_.dev_score(); });
    parameters_.clear_gradients();
    const auto of_ranks = collective::gather({score, completed ? 1.0 : 0.0});
    if (std::ranges::any_of(of_ranks, [](const auto& of_rank) { return of_rank[1] == 0; })) {
      tape_count() = tapes;
      state_.metrics = metrics;
      return std::nullopt;
    }
    score = of_ranks[0][0];
    if (!std::isfinite(score)) throw Divergence(state_.step, fmt::format("the dev score is {}", score));
    return score;
  }

  void start() {
    reporter_.describe_ranks();
    if (state_.finished_model) {
      reporter_.message(
          fmt::format("{}: this run has already finished, at step {}", options_.out, state_.step));
    } else if (state_.step != 0) {
      const bool awaits_last_score = is_last_step() && state_.batch == 0 && evaluation_is_due();
      if (!batches_.contains(state_.epoch, state_.batch) && !state_.finished && !awaits_last_score)
        throw Error("{}: the position to resume at is outside the data", detail::resume_file(options_.out));
      if (evaluation_is_due()) follow_schedule(state_.step - 1);  // the callback may read the rate
      reporter_.message(
          fmt::format("{}: resuming after step {} of {}", options_.out, state_.step, batches_.steps));
    }
  }

  /// Puts the best weights into the parameters, and writes the model.
  void finish() {
    if (state_.finished_model) {
      if (options_.finalise) options_.finalise(*state_.finished_model);
      return;
    }
    if (state_.step < batches_.steps)
      reporter_.message(fmt::format("stopped early: no better dev score in {} tries", options_.patience));
    if (const Index best = state_.history.step[state_.history.best]; best != state_.step)
      reporter_.message(fmt::format("keeping the weights of step {}, which scored best", best));
    if (state_.best_weights) load(*state_.best_weights, parameters_, {.group = ""});
    broadcast_weights(parameters_);  // CPUs of different kinds round their updates differently
    checkpointer_.write_model();
  }

  void follow_schedule(Index step) {
    optimizers_.set_rate_factor(options_.schedule.factor(step, batches_.steps, state_.history.dev_score));
  }

  /// Whether the latest step is to be evaluated, and has not been.
  bool evaluation_is_due() const {
    const std::vector<Index>& evaluated = state_.history.step;
    if (state_.step == (evaluated.empty() ? 0 : evaluated.back())) return false;
    const Index every = options_.evaluate_every;
    return is_last_step() || (every > 0 ? state_.step % every == 0 : state_.batch == 0);
  }

  bool is_last_step() const { return state_.epoch == options_.epochs; }
  bool has_lost_patience() const {
    return options_.patience > 0 && state_.scores_since_best() >= options_.patience;
  }
  std::uint64_t& tape_count() const { return heed::detail::state_of(parameters_).tape_count; }

  OptimizerSet optimizers_;
  Parameters& parameters_ = optimizers_.parameters();
  const Objective& objective_;
  const TrainOptions& options_;
  BatchCounts batches_{objective_, options_};
  Reporter reporter_{this_rank() == 0 ? options_.progress : Progress::quiet, options_.epochs, batches_.steps};
  TrainingState state_;
  Checkpointer checkpointer_{optimizers_, options_, objective_.fingerprint, batches_.steps, state_};
};

}  // namespace

History train(const Optimizers& optimizers, const Objective& objective, const TrainOptions& options) {
  collective::join();
  try {
    validate(objective, options);
    std::optional<OutputLock> lock;
    if (!options.out.empty() && this_rank() == 0) lock.emplace(options.out);
    detail::check_output(options);
    return Trainer(optimizers, objective, options).run();
  } catch (const std::exception& error) {
    collective::give_up(error.what());
    throw;
  } catch (...) {
    collective::give_up("an exception that is no std::exception");
    throw;
  }
}

}  // namespace heed::optim::detail
