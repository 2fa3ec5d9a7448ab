#include <heed/core/detail/storage.hpp>
#include <heed/core/error.hpp>
#include <heed/optim/detail/updater.hpp>
#include <heed/optim/optimizer.hpp>

namespace heed::optim {

Tensor& Update::state(const std::string& name) const {
  if (name.empty() || name == "." || name.find('/') != std::string::npos)
    throw Error(R"(optimizer: "{}" cannot name a state, since it becomes one part of a path)", name);
  const auto [entry, is_new] = states_.try_emplace(name);
  if (is_new) entry->second = heed::detail::TensorAccess::unallocated(parameter.value().shape());
  return entry->second;
}

Optimizer::Optimizer(Parameters& parameters, const detail::UpdateRule& rule)
    : updater_(std::make_unique<detail::Updater>(parameters, rule)) {}

Optimizer::Optimizer(Parameters& parameters, const std::string& name,
                     const std::function<Tensor(const Update&)>& rule, const AdamOptions& options)
    : Optimizer(parameters,
                {.kind = detail::UpdateRule::Kind::own, .options = options, .own_name = name, .own = rule}) {}

Optimizer::~Optimizer() = default;

void Optimizer::step() {
  if (const auto non_finite = updater_->manual_step()) {
    throw Error("{}: the gradient of {} is not finite", updater_->rule().name(), *non_finite);
  }
}

float Optimizer::learning_rate() const {
  return updater_->rate_factor * updater_->rule().options.learning_rate;
}

void Optimizer::set_learning_rate(float rate) {
  updater_->rule().require_non_negative("learning_rate", rate);
  const float factor = updater_->rate_factor;
  updater_->rule().options.learning_rate = factor > 0 ? rate / factor : rate;
}

Archive Optimizer::state() const {
  Archive state = updater_->state();
  const heed::detail::ParameterSet& set = heed::detail::state_of(updater_->parameters());
  state.set("noise/seed", static_cast<Index>(set.noise_seed));
  state.set("noise/tape_count", static_cast<Index>(set.tape_count));
  return state;
}

void Optimizer::restore(const Archive& state) {
  heed::detail::ParameterSet& set = heed::detail::state_of(updater_->parameters());
  const bool has_noise = state.contains("noise");
  const std::uint64_t seed = has_noise ? state.integer("noise/seed") : set.noise_seed;
  const std::uint64_t tapes = has_noise ? state.integer("noise/tape_count") : set.tape_count;
  Archive of_updater = state;
  of_updater.erase("noise");
  updater_->restore(of_updater);
  set.noise_seed = seed;
  set.tape_count = tapes;
}

detail::Updater& detail::updater_of(const Optimizer& optimizer) {
  return *optimizer.updater_;
}

Adam::Adam(Parameters& parameters, const AdamOptions& options)
    : Optimizer(parameters, {.kind = detail::UpdateRule::Kind::adam, .options = options}) {}

AdamW::AdamW(Parameters& parameters, const AdamOptions& options)
    : Optimizer(parameters, {.kind = detail::UpdateRule::Kind::adamw, .options = options}) {}

Sgd::Sgd(Parameters& parameters, const SgdOptions& options)
    : Optimizer(parameters, {.kind = detail::UpdateRule::Kind::sgd,
                             .options = {.learning_rate = options.learning_rate,
                                         .beta1 = options.momentum,
                                         .weight_decay = options.weight_decay,
                                         .decay_vectors = options.decay_vectors,
                                         .clip_norm = options.clip_norm,
                                         .average_decay = options.average_decay,
                                         .groups = options.groups,
                                         .scopes = options.scopes}}) {}

AveragedWeights::AveragedWeights(Optimizer& optimizer) : updater_(detail::updater_of(optimizer)) {
  updater_.swap_in_average();
}

AveragedWeights::~AveragedWeights() {
  updater_.swap_out_average();
}

}  // namespace heed::optim
