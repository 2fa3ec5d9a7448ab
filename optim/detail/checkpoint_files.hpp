#pragma once

#include <future>
#include <heed/optim/detail/optimizer_set.hpp>
#include <heed/optim/detail/training_state.hpp>

namespace heed::optim::detail {

/// Copies the weights into `kept`. It reuses that memory, so that there are never two copies.
void copy_weights(const Parameters& parameters, std::optional<Archive>& kept);

/// Reads and writes MODEL.h5 and MODEL.resume.h5. Only rank 0 touches them, so the ranks need no shared disk.
class CheckpointFiles {
 public:
  CheckpointFiles(OptimizerSet& optimizers, const TrainOptions& options, std::uint64_t fingerprint,
                  Index steps);

  /// With `resume`, restores the parameters and the optimiser from the resume file, or else the parameters
  /// from the run's finished model. Otherwise starts a fresh run. Throws if a file, or rank 0, has other data
  /// or settings. All ranks must call it, and all get the weights of rank 0.
  TrainingState open();
  /// Returns once the system has the bytes. A background thread syncs them and replaces the last save.
  void write_resume_file(const TrainingState& state);
  /// Waits for that thread, and throws if it failed.
  void finish_writing();
  /// The description, the weights as they stand, and the history.
  Archive model(const TrainingState& state) const;
  /// Writes MODEL.h5 with a record of its run, and then removes the resume file.
  void write_finished_model(Archive model);

 private:
  /// What the options and the layers say of the model.
  Archive description() const;
  Archive file_to_resume_from() const;
  /// How the run of a resume file, or of a finished model, differs from this one.
  std::vector<std::string> differences_from(const Archive& file) const;
  /// MODEL.h5 if this run wrote it. If not, it throws, or with `overwrite` returns an empty archive.
  Archive own_model() const;
  void require_same_run_as_rank_0() const;

  OptimizerSet& optimizers_;
  Parameters& parameters_;
  const TrainOptions& options_;
  Archive settings_;
  std::future<void> writing_;
};

}  // namespace heed::optim::detail
