#pragma once

#include <heed/optim/detail/metrics.hpp>

namespace heed::optim::detail {

/// How the batches of all epochs fall into steps. No step spans two epochs.
struct BatchCounts {
  std::vector<Index> per_epoch;
  Index steps = 0;

  BatchCounts(const Objective& objective, const TrainOptions& options) {
    for (Index epoch = 0; epoch < options.epochs; ++epoch) {
      const Index count = per_epoch.emplace_back(objective.count(epoch));
      if (count < 1) throw Error("train: epoch {} has no batches", epoch + 1);
      steps += ((count - 1) / options.accumulate) + 1;
    }
  }

  bool contains(Index epoch, Index batch) const {
    return epoch >= 0 && epoch < std::ssize(per_epoch) && batch >= 0 && batch < per_epoch[epoch];
  }
};

/// Where a run stands between two steps. With the parameters and the optimiser, it decides all that follows.
struct TrainingState {
  Index step = 0;   // steps done
  Index epoch = 0;  // of the next batch
  Index batch = 0;
  double loss_sum = 0;  // of weight × loss, since the last row of history
  double loss_weight = 0;
  MetricSums metrics;
  History history;
  std::optional<Archive> best_weights;  // if there are none, the latest weights are the best
  bool finished = false;
  bool replaces_model = false;            // MODEL.h5 was there when the run began, and the run may replace it
  std::optional<Archive> finished_model;  // MODEL.h5, if this same run has written it already

  double mean_loss() const { return loss_weight > 0 ? loss_sum / loss_weight : 0; }
  Index scores_since_best() const { return std::ssize(history.step) - 1 - history.best; }
};

}  // namespace heed::optim::detail
