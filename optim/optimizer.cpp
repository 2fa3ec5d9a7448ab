#include <heed/core/error.hpp>
#include <heed/optim/detail/updater.hpp>
#include <heed/optim/optimizer.hpp>

namespace heed::optim {

Optimizer::Optimizer(Parameters& parameters, const detail::UpdateRule& rule)
    : updater_(std::make_unique<detail::Updater>(parameters, rule)) {}

Optimizer::~Optimizer() = default;

void Optimizer::step() {
  if (const auto non_finite = updater_->manual_step()) {
    throw Error("{}: the gradient of {} is not finite", updater_->rule().name(), *non_finite);
  }
}

float Optimizer::learning_rate() const {
  return updater_->rule().options.learning_rate;
}

void Optimizer::set_learning_rate(float rate) {
  updater_->rule().require_non_negative("learning_rate", rate);
  updater_->rule().options.learning_rate = rate;
}

Archive Optimizer::state() const {
  return updater_->state();
}

void Optimizer::restore(const Archive& state) {
  updater_->restore(state);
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
