#pragma once

#include <heed/optim/detail/updater.hpp>
#include <heed/optim/train.hpp>
#include <list>

namespace heed::optim::detail {

/// The optimisers of one run, as if they were one.
class OptimizerSet {
 public:
  /// Throws unless they share their Parameters, and divide among them those that are not frozen.
  explicit OptimizerSet(Optimizers all);
  ~OptimizerSet();
  OptimizerSet(const OptimizerSet&) = delete;
  OptimizerSet& operator=(const OptimizerSet&) = delete;

  Parameters& parameters() const { return updater_of(all_.front()).parameters(); }
  float learning_rate() const { return all_.front().get().learning_rate(); }
  void set_rate_factor(float factor);
  /// Updates the weights, unless a gradient is not finite. The gradients stay for callbacks to read, until
  /// they are cleared or a backward pass replaces them.
  GradientNorm step();

  bool averages() const;
  /// While the result exists, the parameters hold the averaged weights.
  std::list<AveragedWeights> averaged_weights() const { return {all_.begin(), all_.end()}; }

  /// Every option by name, to compare on resuming.
  Settings settings() const;
  /// To and from the group "training" of a resume file. A callback may have changed a learning rate, so that
  /// goes too.
  void store(Archive& training) const;
  void restore(const Archive& training);

 private:
  Optimizers all_;
};

}  // namespace heed::optim::detail
