#pragma once

#include <heed/optim/train.hpp>
#include <optional>
#include <string>

namespace heed::optim::detail {

/// Where a run stands between two steps. With the parameters and the optimiser, it decides all that follows.
struct RunState {
  Index step = 0;   // steps done
  Index epoch = 0;  // the next batch
  Index batch = 0;
  double loss_sum = 0;  // of weight × loss, since the last row of history
  double loss_weight = 0;
  History history;
  std::optional<Archive> best_weights;  // until there are any, the latest stand in
  bool finished = false;
  bool spares_old_model = false;  // an earlier run's MODEL.h5 stays until this one's first evaluation

  Index scores_since_best() const { return std::ssize(history.step) - 1 - history.best; }
};

/// Reads and writes MODEL.h5 and MODEL.resume.h5. Only rank 0 touches them, so the ranks need no shared disk.
class RunFiles {
 public:
  RunFiles(Optimizer& optimizer, const TrainOptions& options, std::uint64_t fingerprint, Index steps);

  /// Restores the parameters and the optimiser from the resume file, if there is one and the options allow.
  /// Otherwise gives the state of a fresh run. Throws if the file is of a run with other data or settings,
  /// or if rank 0 is. All ranks must call it, and they leave with the weights of rank 0.
  RunState open();
  void write_resume_file(const RunState& state) const;
  /// Writes MODEL.h5 for a run that has not finished.
  void write_model(const RunState& state) const;
  /// What MODEL.h5 holds.
  Archive model(const RunState& state, const Archive& weights) const;

 private:
  void refuse_other_run(const Archive& file) const;
  void require_same_run_as_rank_0() const;

  Optimizer& optimizer_;
  const TrainOptions& options_;
  Archive settings_;
};

}  // namespace heed::optim::detail
