#pragma once

#include <functional>
#include <heed/autograd/parameters.hpp>
#include <heed/core/archive.hpp>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace heed::optim {

class Optimizer;

namespace detail {
struct UpdateRule;
class Updater;
Updater& updater_of(const Optimizer& optimizer);
}  // namespace detail

/// Settings of their own for the parameters under a scope. A group changes only what it names. Where several
/// name the same setting of a parameter, the last applies.
struct Group {
  std::string scope;
  /// 1 by default.
  std::optional<float> learning_rate_factor{};
  /// Replaces the optimiser's, for vectors too.
  std::optional<float> weight_decay{};
  /// A step updates only the rows of a table that its lookups touched, and skips momentum and weight decay
  /// for the others. The cost of a step then does not grow with the table.
  std::optional<bool> lazy{};
};

struct AdamOptions {
  float learning_rate = 1e-3F;
  float beta1 = 0.9F;
  float beta2 = 0.999F;
  float epsilon = 1e-8F;
  float weight_decay = 0;
  /// False exempts parameters of fewer than two axes (biases, norms) from weight decay.
  bool decay_vectors = true;
  /// Scales the gradients down to this global norm when it is above. 0 never does.
  float clip_norm = 0;
  /// Keeps an exponential average of the weights (see AveragedWeights), whose decay at step t is
  /// min(average_decay, (1 + t) / (10 + t)). 0 keeps none.
  float average_decay = 0;
  std::vector<Group> groups{};
  /// If there are any, a step updates and clears only the parameters under these, with the mean over the
  /// losses that reached them. Other gradients are left for other optimisers. If none uses them, the next
  /// backward pass replaces them, so a GAN's two steps do not mix.
  std::vector<std::string> scopes{};
};

/// The fields shared with AdamOptions mean the same.
struct SgdOptions {
  float learning_rate = 1e-2F;
  float momentum = 0;
  float weight_decay = 0;
  bool decay_vectors = true;
  float clip_norm = 0;
  float average_decay = 0;
  std::vector<Group> groups{};
  std::vector<std::string> scopes{};
};

/// What an update rule of your own gets, for one parameter at one step.
class Update {
 public:
  const Parameter& parameter;
  Tensor gradient;             // of the mean loss over all ranks, after clipping
  Index step;                  // counts this parameter's updates, from 1
  float learning_rate;         // with the schedule and the groups
  const AdamOptions& options;  // the optimiser's, for its betas and epsilon

  /// A tensor that lasts from step to step, and is saved with the run. It starts as zeros of the parameter's
  /// shape, and may be set to any. The step throws if the rule leaves a new one as it is, as it does by
  /// changing a copy.
  Tensor& state(const std::string& name) const;

 private:
  friend class detail::Updater;
  Update(const Parameter& of, Tensor mean, Index number, float rate, const AdamOptions& all,
         std::map<std::string, Tensor>& states)
      : parameter(of),
        gradient(std::move(mean)),
        step(number),
        learning_rate(rate),
        options(all),
        states_(states) {}

  std::map<std::string, Tensor>& states_;
};

/// What Adam, AdamW and Sgd share, and an optimiser of your own. The Parameters must outlive it, and stay
/// where they are. The constructors throw on an option out of range, or a scope that holds no parameter.
class Optimizer {
 public:
  /// With a `rule` that returns the direction of each update: weight −= learning_rate · (direction +
  /// weight_decay · weight). It gets every parameter with a gradient, and no tape records it. A run resumes
  /// only under the same `name`. Throws if a group is lazy.
  Optimizer(Parameters& parameters, const std::string& name, const std::function<Tensor(const Update&)>& rule,
            const AdamOptions& options = {});
  virtual ~Optimizer();
  Optimizer(const Optimizer&) = delete;
  Optimizer& operator=(const Optimizer&) = delete;

  /// Updates the weights by the gradient of the weighted mean of the losses since the last step, and clears
  /// it. Frozen parameters and those without a gradient stay as they are; all do if the losses' weight is 0.
  /// With `clip_norm`, a gradient that is not finite is dropped, and this throws, naming the parameter. It
  /// also throws if there is no gradient because `backward` was not called, because another optimiser's step
  /// cleared it, or because the tape belonged to other Parameters.
  virtual void step() final;  // `train` would not call a derived class's: pass a rule to the constructor

  /// In the callbacks of `train`, this is the present step's rate, with the schedule.
  float learning_rate() const;
  /// Sets what `learning_rate` gives; a schedule goes on from there. Throws if `rate` is negative or not
  /// finite.
  void set_learning_rate(float rate);

  /// The moments, averages and counts, and where dropout stands, for a hand-written loop to save. Shares the
  /// optimiser's tensors.
  Archive state() const;
  /// Takes a copy of a `state()`. Throws, and changes nothing, if it does not fit the parameters.
  void restore(const Archive& state);

 protected:
  Optimizer(Parameters& parameters, const detail::UpdateRule& rule);

 private:
  friend detail::Updater& detail::updater_of(const Optimizer& optimizer);

  std::unique_ptr<detail::Updater> updater_;
};

/// As PyTorch's: weight decay is added to the gradient.
class Adam : public Optimizer {
 public:
  explicit Adam(Parameters& parameters, const AdamOptions& options = {});
};

/// As PyTorch's: weight decay shrinks the weights directly. Unlike there, it is 0 unless set.
class AdamW : public Optimizer {
 public:
  explicit AdamW(Parameters& parameters, const AdamOptions& options = {});
};

/// As PyTorch's: velocity = momentum·velocity + gradient, then weight −= learning_rate·velocity.
class Sgd : public Optimizer {
 public:
  explicit Sgd(Parameters& parameters, const SgdOptions& options = {});
};

/// While one exists, the parameters hold the averaged weights, to evaluate or save, and `step` throws.
/// Training then goes on as if it had never been made. Without `average_decay` the weights stay as they are.
class AveragedWeights {
 public:
  explicit AveragedWeights(Optimizer& optimizer);
  ~AveragedWeights();
  AveragedWeights(const AveragedWeights&) = delete;
  AveragedWeights& operator=(const AveragedWeights&) = delete;

 private:
  detail::Updater& updater_;
};

}  // namespace heed::optim
