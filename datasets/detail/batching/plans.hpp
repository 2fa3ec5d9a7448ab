#pragma once

#include <heed/datasets/plan.hpp>
#include <memory>
#include <mutex>

namespace heed::datasets {

/// `plan_batches` for a source of batches: it keeps the plan of the epoch last asked for. Any thread may ask.
class EpochPlans {
 public:
  using Plan = std::vector<std::vector<Index>>;

  EpochPlans(Lengths lengths, const PlanOptions& options) : lengths_(std::move(lengths)), options_(options) {}

  std::shared_ptr<const Plan> of(Index epoch) {
    const std::scoped_lock lock(mutex_);
    if (!plan_ || epoch != epoch_) {
      plan_ = std::make_shared<const Plan>(plan_batches(lengths_, options_, epoch));
      epoch_ = epoch;
    }
    return plan_;
  }

 private:
  Lengths lengths_;
  PlanOptions options_;
  std::mutex mutex_;
  std::shared_ptr<const Plan> plan_;
  Index epoch_ = 0;
};

}  // namespace heed::datasets
