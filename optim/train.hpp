#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <heed/autograd/checkpoint.hpp>
#include <heed/core/archive.hpp>
#include <heed/core/error.hpp>
#include <heed/optim/optimizer.hpp>
#include <heed/optim/schedule.hpp>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace heed::optim {

/// What goes to standard error. `automatic` is a bar on a terminal, and `lines` elsewhere. `json` is one
/// object a line, whose "event" is "step", "evaluation" or "message".
enum class Progress { automatic, lines, quiet, json };

/// A step that has just been taken.
struct Step {
  Index number;          // from 1
  double loss;           // the weighted mean over its batches and all ranks
  double gradient_norm;  // before clipping
  float learning_rate;   // the first optimiser's, with the schedule
};

struct TrainOptions {
  Index epochs = 1;
  /// Scales the optimiser's learning rate.
  Schedule schedule{};
  /// Batches per step. An epoch's last step may have fewer.
  Index accumulate = 1;

  /// Scores the model, higher being better. It runs without a tape, on the averaged weights.
  /// Without one, the latest model counts as the best.
  std::function<double()> dev_score{};
  /// Steps from one score, and row of history, to the next. 0 means each epoch. The last step always has one.
  Index evaluate_every = 0;
  /// Stops after this many scores in a row that do not beat the best. 0 never does. Needs `dev_score`.
  Index patience = 0;

  /// MODEL.h5, which is written once, when the run ends. Until then the state of the run lives in
  /// MODEL.resume.h5. Empty saves nothing.
  std::string out{};
  /// What the files hold beside weights and history, as from `describe_model`.
  Archive model = describe_model({});
  /// Whatever else a resumed run must share with the stopped one, like a fingerprint of the dev data.
  Settings run_settings{};
  /// Edits the final MODEL.h5 before it is written, with the best weights in the parameters. It also runs
  /// when `out` is empty, and when a finished run is resumed, though that model is not written again.
  std::function<void(Archive& model)> finalise{};
  /// Continues from the resume file. Without one it finds the run finished, or starts afresh if there is no
  /// model; another run's model needs `overwrite`.
  bool resume = false;
  /// Allows a fresh run to replace existing files.
  bool overwrite = false;
  /// Steps from one save to the next. 0 goes by the clock instead.
  Index checkpoint_every = 0;
  /// The time between saves. By default a minute, or longer if saving would take over 2% of the time.
  std::optional<double> checkpoint_seconds{};

  Progress progress = Progress::automatic;

  /// The latest model counts as the best whatever its score, as suits a dev set too small to choose by.
  bool keep_last = false;

  /// Runs after each step, on every rank and without a tape. Here and in `dev_score`, `Parameter::gradient`
  /// is still the step's.
  std::function<void(const Step&)> on_step{};
};

/// A row for each evaluation, resumed ones included. The first four are stored as "history/NAME".
struct History {
  std::vector<Index> step;
  std::vector<double> epoch;      // epochs done, like 2.5; the last is below `epochs` after an early stop
  std::vector<double> loss;       // the weighted mean since the row before
  std::vector<double> dev_score;  // empty if the run has none
  Index best = -1;                // the row of the best model
  /// From `log_metric`, with NaN in the rows that got no value. Stored as "history/metrics/NAME".
  std::map<std::string, std::vector<double>> metrics{};
};

/// Notes a value from the loss function, `on_step` or `dev_score`. The next row of the history gets the mean
/// of each name's values, on rank 0. Inside `dev_score` the name becomes "dev_NAME", so that one function can
/// serve both. Outside `train` it does nothing. Throws if the name is empty or has a slash.
void log_metric(std::string_view name, double value);

/// `train` got SIGINT, SIGTERM or SIGHUP, and has saved the run. The customary exit status is 128 + signal.
class Interrupted : public Error {
 public:
  Interrupted(int signal, const std::string& message) : Error(message), signal_(signal) {}
  int signal() const { return signal_; }

 private:
  int signal_;
};

/// Batches in an order that depends on the epoch alone: `batch(epoch, i, rank, ranks)` is one rank's shard of
/// batch i, below `count(epoch)`. The fingerprint changes with the data or their order.
template <class Data>
concept BatchSource = requires(const Data& data, Index index, int rank) {
  { data.count(index) } -> std::convertible_to<Index>;
  { data.batch(index, index, rank, rank).tokens() } -> std::convertible_to<Index>;
  { data.fingerprint() } -> std::convertible_to<std::uint64_t>;
};

/// Several optimisers of one Parameters, as in `{muon, adam}`. Each has `scopes`, and clips its own
/// gradients.
using Optimizers = std::vector<std::reference_wrapper<Optimizer>>;

namespace detail {

/// "MODEL.resume.h5" for "MODEL.h5".
std::string resume_file(const std::string& out);

/// Throws if `options.out` cannot be written, names a resume file, or exists and may not be replaced. `train`
/// starts with this; call it sooner to fail before reading the data. Only rank 0 looks at the files, but any
/// rank throws if there are several and the build has no MPI.
void check_output(const TrainOptions& options);

/// A source and its loss function, without their types.
struct Objective {
  struct Result {
    Tensor loss;  // absent for an empty shard
    Index tokens;
  };
  std::function<Index(Index epoch)> count;
  std::function<Result(Index epoch, Index i, int rank, int ranks)> forward;
  std::uint64_t fingerprint;
  Index source_epochs;  // the epochs that the source was given, if it is also a range
};

History train(const Optimizers& optimizers, const Objective& objective, const TrainOptions& options);

}  // namespace detail

/// Trains the optimisers' parameters, and leaves the best weights in them. `loss(batch)` runs under the
/// loop's tape and returns a scalar. Stopping and resuming does not change the bits of the result.
///
/// Under a launcher, every rank must call it. Each trains on its shard of each batch, unless that has no
/// tokens, and all end with the same weights and history. Rank 0 alone prints and saves: the standard output
/// of the others is discarded from here on. What one rank throws, the others throw as an Error.
///
/// Throws Interrupted after a signal, if there is an `out`. Throws Error when the output is refused, when the
/// run to resume had other data or settings, and when a loss, gradient or score is not finite. Of several
/// optimisers, exactly one must hold each parameter that is not frozen.
template <BatchSource Data, class Loss>
History train(const Optimizers& optimizers, const Data& data, Loss loss, const TrainOptions& options = {}) {
  const auto count = [&](Index epoch) -> Index { return data.count(epoch); };
  const auto forward = [&](Index epoch, Index i, int rank, int ranks) -> detail::Objective::Result {
    const auto& batch = data.batch(epoch, i, rank, ranks);
    const auto tokens = static_cast<Index>(batch.tokens());
    if (ranks > 1 && tokens == 0) return {.loss = {}, .tokens = 0};
    return {.loss = loss(batch), .tokens = tokens};
  };
  detail::Objective objective{
      .count = count, .forward = forward, .fingerprint = data.fingerprint(), .source_epochs = 1};
  if constexpr (requires { data.begin().epochs(); }) objective.source_epochs = data.begin().epochs();
  return detail::train(optimizers, objective, options);
}

template <BatchSource Data, class Loss>
History train(Optimizer& optimizer, const Data& data, Loss loss, const TrainOptions& options = {}) {
  return train(Optimizers{optimizer}, data, std::move(loss), options);
}

}  // namespace heed::optim
