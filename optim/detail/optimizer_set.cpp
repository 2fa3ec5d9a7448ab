#include <algorithm>
#include <cmath>
#include <heed/core/error.hpp>
#include <heed/optim/detail/optimizer_set.hpp>

namespace heed::optim::detail {
namespace {

/// `name` for the first optimiser, and then "NAME_1", "NAME_2" and so on.
std::string numbered(const char* name, std::size_t number) {
  return number == 0 ? name : fmt::format("{}_{}", name, number);
}

/// As after a step by scope: each gradient has its own weight, and the next backward pass to reach it starts
/// afresh.
void mark_gradients_as_used(Parameters& parameters) {
  heed::detail::Accumulation& accumulation = *heed::detail::state_of(parameters).accumulation;
  for (const Parameter& parameter : parameters.all()) {
    heed::detail::Variable& variable = heed::detail::variable_of(parameter);
    variable.loss_weight = accumulation.loss_weight;
    variable.is_stale = true;
  }
  accumulation.is_stepped_by_scope = true;
  accumulation.kind = heed::detail::LossKind::none;
}

void require_one_optimizer_each(const Optimizers& all, const Parameters& parameters) {
  for (const Optimizer& optimizer : all) {
    if (&updater_of(optimizer).parameters() != &parameters)
      throw Error("train: the optimisers have different Parameters; build the whole model in one");
  }
  for (const Parameter& parameter : parameters.all()) {
    const auto holders =
        std::ranges::count_if(all, [&](const Optimizer& one) { return updater_of(one).holds(parameter); });
    if (holders > 1 || (holders == 0 && !parameter.frozen())) {
      throw Error("train: {} is in the `scopes` of {} optimisers; give it to one, or freeze it",
                  parameter.path(), holders);
    }
  }
}

}  // namespace

OptimizerSet::OptimizerSet(Optimizers all) : all_(std::move(all)) {
  if (all_.empty()) throw Error("train: there is no optimiser");
  if (all_.size() > 1) require_one_optimizer_each(all_, parameters());
  for (const Optimizer& optimizer : all_) updater_of(optimizer).is_in_loop = true;
}

OptimizerSet::~OptimizerSet() {
  set_rate_factor(1);
  for (const Optimizer& optimizer : all_) updater_of(optimizer).is_in_loop = false;
}

void OptimizerSet::set_rate_factor(float factor) {
  for (const Optimizer& optimizer : all_) updater_of(optimizer).rate_factor = factor;
}

GradientNorm OptimizerSet::step() {
  std::vector<double> norms(all_.size());
  GradientNorm whole;
  for (std::size_t i = 0; i < all_.size(); ++i) {
    GradientNorm own = updater_of(all_[i]).measure_in_loop();
    if (own.non_finite) return own;
    norms[i] = own.value;
    whole.value = std::hypot(whole.value, own.value);
  }
  for (std::size_t i = 0; i < all_.size(); ++i) updater_of(all_[i]).step_in_loop(norms[i]);
  mark_gradients_as_used(parameters());
  return whole;
}

bool OptimizerSet::averages() const {
  return std::ranges::any_of(all_,
                             [](const Optimizer& optimizer) { return updater_of(optimizer).averages(); });
}

Settings OptimizerSet::settings() const {
  Settings settings;
  for (std::size_t i = 0; i < all_.size(); ++i) {
    const std::string prefix = i == 0 ? "" : numbered("optimizer", i) + '/';
    for (const auto& [name, value] : updater_of(all_[i]).rule().settings()) settings[prefix + name] = value;
  }
  return settings;
}

void OptimizerSet::store(Archive& training) const {
  for (std::size_t i = 0; i < all_.size(); ++i) {
    Updater& updater = updater_of(all_[i]);
    training.merge(updater.state(), numbered("optimizer", i));
    training.set(numbered("learning_rate", i), double{updater.rule().options.learning_rate});
  }
}

void OptimizerSet::restore(const Archive& training) {
  for (std::size_t i = 0; i < all_.size(); ++i) {
    Optimizer& optimizer = all_[i];
    optimizer.restore(training.group(numbered("optimizer", i)));
    if (const std::string rate = numbered("learning_rate", i); training.contains(rate))
      optimizer.set_learning_rate(static_cast<float>(training.real(rate)));
  }
}

}  // namespace heed::optim::detail
