#pragma once

#include <heed/optim/detail/checkpoint_files.hpp>
#include <heed/optim/detail/signals.hpp>
#include <heed/optim/detail/stopwatch.hpp>

namespace heed::optim::detail {

/// Decides when a run is saved, and stops it after a signal. Without an `out` it does neither. The ranks
/// agree on each such decision, since their clocks and signals differ.
class Checkpointer {
 public:
  /// Sets `state` as `CheckpointFiles::open` gives it.
  Checkpointer(OptimizerSet& optimizers, const TrainOptions& options, std::uint64_t fingerprint, Index steps,
               TrainingState& state);

  /// Notes whether a save is due. If an evaluation comes next, the save may be made at once.
  void after_step(bool evaluates);
  /// Makes the save that is due. After a signal, saves and throws Interrupted.
  void save_or_stop();
  /// Finalises and writes the finished model. If that is stopped or fails, a resumed run need only do it
  /// again.
  void write_model();

  /// Whether `callback` ran to its end, which a signal may prevent.
  bool run_interruptibly(const std::function<void()>& callback) const;
  /// For the end of a message: which step the resume file holds, if any.
  std::string last_save() const;

 private:
  bool saves() const { return !options_.out.empty(); }
  bool save_is_due(bool evaluates) const;
  /// The signal that any rank has caught, or 0. Also sets `wants_save_` if any rank has.
  int agree();
  void save(bool waits_for_disk = false);
  [[noreturn]] void stop(int signal);

  Parameters& parameters_;
  const TrainOptions& options_;
  const TrainingState& state_;
  Index steps_;
  CheckpointFiles files_;
  std::optional<SignalCatcher> signals_;

  bool wants_save_ = false;
  Index saved_step_ = 0;  // 0 until the resume file is this run's
  double save_seconds_;   // how long the last save took
  Stopwatch since_save_;
};

}  // namespace heed::optim::detail
