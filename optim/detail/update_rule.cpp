#include <cmath>
#include <heed/autograd/detail/variable.hpp>
#include <heed/core/error.hpp>
#include <heed/optim/detail/update_rule.hpp>

namespace heed::optim::detail {

const char* UpdateRule::name() const {
  if (kind == Kind::own) return own_name.c_str();
  if (kind == Kind::sgd) return "sgd";
  return kind == Kind::adam ? "adam" : "adamw";
}

void UpdateRule::require_non_negative(const char* option, float value) const {
  if (!std::isfinite(value) || value < 0)
    throw Error("{}: {} must be finite and not negative, not {}", name(), option, value);
}

void UpdateRule::validate() const {
  const auto require_fraction = [&](const char* option, float value) {
    if (std::isnan(value) || value < 0 || value >= 1) {
      throw Error("{}: {} must be from 0 to below 1, not {}", name(), option, value);
    }
  };
  if (kind == Kind::own && !own) throw Error("{}: its rule is empty", name());
  require_non_negative("learning_rate", options.learning_rate);
  require_non_negative("weight_decay", options.weight_decay);
  require_non_negative("clip_norm", options.clip_norm);
  require_fraction(kind == Kind::sgd ? "momentum" : "beta1", options.beta1);
  require_fraction("beta2", options.beta2);
  require_fraction("average_decay", options.average_decay);
  // Denormals are flushed, and with no epsilon a weight that never had a gradient would be 0 / 0.
  if (!std::isnormal(options.epsilon) || options.epsilon < 0) {
    throw Error("{}: epsilon must be positive and finite, not {}", name(), options.epsilon);
  }
  for (const Group& group : options.groups) {
    require_non_negative("learning_rate_factor", group.learning_rate_factor.value_or(1));
    require_non_negative("weight_decay", group.weight_decay.value_or(0));
    if (kind == Kind::own && group.lazy.value_or(false))
      throw Error(
          "{}: a rule of your own updates whole tables; give the lazy '{}' to an Adam or Sgd with `scopes`",
          name(), group.scope);
  }
}

Settings UpdateRule::settings() const {
  const auto text = [](auto value) { return fmt::format("{}", value); };  // 0.001F as a double is unreadable
  Settings all = {{"optimizer", name()},
                  {"learning_rate", text(options.learning_rate)},
                  {kind == Kind::sgd ? "momentum" : "beta1", text(options.beta1)},
                  {"weight_decay", text(options.weight_decay)},
                  {"decay_vectors", text(options.decay_vectors)},
                  {"clip_norm", text(options.clip_norm)},
                  {"average_decay", text(options.average_decay)}};
  if (kind != Kind::sgd) all.insert({{"beta2", text(options.beta2)}, {"epsilon", text(options.epsilon)}});
  for (int number = 0; const Group& group : options.groups) {
    all[fmt::format("group_{}", number++)] = fmt::format(
        "'{}' at {} times the rate, decay {}, {}", group.scope, group.learning_rate_factor.value_or(1),
        group.weight_decay ? text(*group.weight_decay) : "as usual",
        group.lazy.value_or(false) ? "lazy" : "exact");
  }
  for (int number = 0; const std::string& scope : options.scopes)
    all[fmt::format("scope_{}", number++)] = scope;
  return all;
}

GroupSettings UpdateRule::settings_of(const Parameter& parameter) const {
  const bool decays = options.decay_vectors || heed::detail::variable_of(parameter).shape.rank() >= 2;
  GroupSettings own{.weight_decay = decays ? options.weight_decay : 0};
  for (const Group& group : options.groups) {
    if (!parameter.is_under(group.scope)) continue;
    own = {group.learning_rate_factor.value_or(own.learning_rate_factor),
           group.weight_decay.value_or(own.weight_decay), group.lazy.value_or(own.lazy)};
  }
  return own;
}

kernels::AdamStep UpdateRule::coefficients(Index update, float learning_rate, float weight_decay,
                                           float gradient_scale) const {
  const auto bias = [&](double beta) {
    return is_adam() ? 1 - std::pow(beta, static_cast<double>(update)) : 1;
  };
  const bool decoupled = kind == Kind::adamw;
  return {.gradient_scale = gradient_scale,
          .l2 = decoupled ? 0 : weight_decay,
          .beta1 = options.beta1,
          .beta2 = options.beta2,
          .epsilon = options.epsilon,
          .step_size = static_cast<float>(learning_rate / bias(options.beta1)),
          .variance_scale = static_cast<float>(1 / std::sqrt(bias(options.beta2))),
          .keep = decoupled ? 1 - (learning_rate * weight_decay) : 1};
}

void UpdateRule::apply(const kernels::AdamStep& step, const float* gradient, float* w, float* m, float* v,
                       Index count) const {
  if (is_adam()) {
    kernels::adam(step, gradient, w, m, v, count);
    return;
  }
  const float scale = gradient == nullptr ? 0 : step.gradient_scale;
  const float* g = gradient == nullptr ? w : gradient;
  if (moment_count() > 0) {
    kernels::scale_add(scale, g, step.beta1, m, count);
    if (step.l2 > 0) kernels::scale_add(step.l2, w, 1, m, count);
    kernels::scale_add(-step.step_size, m, 1, w, count);
  } else if (gradient != nullptr || step.l2 > 0) {
    kernels::scale_add(-step.step_size * scale, g, 1 - (step.step_size * step.l2), w, count);
  }
}

}  // namespace heed::optim::detail
