#include <algorithm>
#include <cmath>
#include <heed/core/detail/storage.hpp>
#include <heed/core/error.hpp>
#include <heed/core/profile.hpp>
#include <heed/core/threads.hpp>
#include <heed/optim/detail/updater.hpp>
#include <utility>

namespace heed::optim::detail {

using heed::detail::state_of;
using heed::detail::TensorAccess;
using heed::detail::variable_of;

Updater::Updater(Parameters& parameters, UpdateRule rule) : parameters_(parameters), rule_(std::move(rule)) {
  static std::atomic<std::uint64_t> updaters_made = 0;
  id_ = ++updaters_made;
  rule_.validate();
  for (const Parameter& parameter : parameters.all()) {
    // A quantised model trains on in float32, its frozen parts too.
    if (parameter.value().precision() == Precision::int8) TensorAccess::write(parameter.value());
  }
  const auto require_parameters = [&](const char* kind, const std::string& scope) {
    if (std::ranges::none_of(parameters.all(), [&](const Parameter& p) { return p.is_under(scope); }))
      throw Error("{}: the {} '{}' holds no parameter", rule_.name(), kind, scope);
  };
  for (const Group& group : rule_.options.groups) require_parameters("group", group.scope);
  for (const std::string& scope : rule_.options.scopes) require_parameters("scope", scope);
}

GradientNorm Updater::measure_in_loop() {
  find_gradients();
  return measure(state_of(parameters_).accumulation->loss_weight);
}

void Updater::step_in_loop(double norm) {
  apply_gradients(state_of(parameters_).accumulation->loss_weight, norm);
}

std::optional<std::string> Updater::manual_step() {
  if (is_in_loop)
    throw Error("{}: `train` takes the steps of this optimiser; do not call step() inside it", rule_.name());
  find_gradients();
  if (updates_.empty()) explain_missing_gradients();
  heed::detail::Accumulation& accumulation = *state_of(parameters_).accumulation;
  // With several optimisers, only the losses that reached these parameters count towards the mean.
  const bool has_scopes = !rule_.options.scopes.empty();
  double weight = has_scopes || accumulation.is_stepped_by_scope ? 0 : accumulation.loss_weight;
  for (const ParameterUpdate& update : updates_)
    weight = std::max(weight, variable_of(*update.parameter).loss_weight);
  const GradientNorm norm = rule_.options.clip_norm > 0 ? measure(weight) : GradientNorm{};
  if (!norm.non_finite) apply_gradients(weight, norm.value);
  for (const ParameterUpdate& update : updates_) {
    variable_of(*update.parameter).clear_gradient();
    variable_of(*update.parameter).last_optimizer = id_;
  }
  accumulation.last_optimizer = id_;
  accumulation.kind = heed::detail::LossKind::none;
  accumulation.is_stepped_by_scope = has_scopes;
  for (const Parameter& parameter : parameters_.all()) variable_of(parameter).is_stale = !holds(parameter);
  if (!has_scopes) parameters_.clear_gradients();
  return norm.non_finite;
}

bool Updater::holds(const Parameter& parameter) const {
  const auto& scopes = rule_.options.scopes;
  return scopes.empty() ||
         std::ranges::any_of(scopes, [&](const auto& scope) { return parameter.is_under(scope); });
}

void Updater::explain_missing_gradients() const {
  const heed::detail::Accumulation& accumulation = *state_of(parameters_).accumulation;
  if (accumulation.other_tape != 0) {
    throw Error(
        "{}: its parameters have no gradient, because they ran under the Tape of other Parameters; add them "
        "with tape.watch(parameters)",
        rule_.name());
  }
  if (accumulation.awaits_backward) {
    throw Error(
        "{}: there is no gradient to step by; compute the loss under a Tape, and call tape.backward(loss)",
        rule_.name());
  }
  if (accumulation.last_optimizer == 0 || accumulation.last_optimizer == id_) return;
  for (const Parameter& parameter : parameters_.all()) {
    if (!holds(parameter) || variable_of(parameter).last_optimizer != accumulation.last_optimizer) continue;
    throw Error(
        "{}: another optimiser's step has used up the gradient of {}; give each optimiser `scopes` of its "
        "own",
        rule_.name(), parameter.path());
  }
}

void Updater::apply_gradients(double weight, double norm) {
  if (average_users_ > 0) throw Error("{}: cannot step while AveragedWeights exists", rule_.name());
  if (weight > 0) {
    double scale = 1 / weight;
    const double limit = rule_.options.clip_norm;
    if (limit > 0) scale *= std::min(1.0, limit / (norm + 1e-6));  // PyTorch's formula
    update_all(rate_factor * rule_.options.learning_rate, static_cast<float>(scale));
  }
  heed::detail::charge_time(rule_.name());
}

void Updater::find_gradients() {
  const auto& all = parameters_.all();
  states_.resize(all.size());  // parameters may be created after the optimiser
  updates_.clear();
  for (std::size_t i = 0; i < all.size(); ++i) {
    const heed::detail::Variable& variable = variable_of(all[i]);
    if (variable.frozen || variable.gradient.is_absent() || !holds(all[i])) continue;
    updates_.push_back({.parameter = &all[i],
                        .state = &states_[i],
                        .gradient = &variable.gradient,
                        .rows = Rows(variable.shape)});
  }
}

void Updater::add_pieces(const ParameterUpdate& update, Index rows) {
  const Index grain = update.rows.per_piece();
  for (Index begin = 0; begin < rows; begin += grain) {
    pieces_.push_back({.update = &update, .begin = begin, .end = std::min(begin + grain, rows)});
  }
}

GradientNorm Updater::measure(double weight) {
  if (weight == 0) return {};
  pieces_.clear();
  for (const ParameterUpdate& update : updates_) {
    add_pieces(update, update.gradient->is_dense() ? update.rows.count : std::ssize(update.gradient->rows()));
  }
  parallel_for(std::ssize(pieces_), 1, [&](Index i, Index /*end*/) {
    Piece& piece = pieces_[i];
    const auto& gradient = *piece.update->gradient;
    const Index width = piece.update->rows.width;
    const float* values =
        (gradient.is_dense() ? gradient.dense().data() : gradient.row_values()) + (piece.begin * width);
    piece.sum_of_squares = kernels::dot(values, values, (piece.end - piece.begin) * width);
  });
  GradientNorm norm;
  double total = 0;
  for (const Piece& piece : pieces_) {
    // Names the last such parameter: it is nearest to the loss, and so to where backward went wrong.
    if (!std::isfinite(piece.sum_of_squares)) norm.non_finite = piece.update->parameter->path();
    total += piece.sum_of_squares;
  }
  norm.value = std::sqrt(total) / weight;
  return norm;
}

Tensor Updater::run_own_rule(const ParameterUpdate& update, float learning_rate, float gradient_scale) const {
  const Parameter& parameter = *update.parameter;
  const Shape& shape = variable_of(parameter).shape;
  std::map<std::string, Tensor>& states = update.state->of_own_rule;
  Tensor direction =
      rule_.own({parameter, update.gradient->read(shape, gradient_scale), update.state->updates + 1,
                 learning_rate * rule_.settings_of(parameter).learning_rate_factor, rule_.options, states});
  if (!direction.defined() || direction.shape() != shape) {
    throw Error("{}: the rule's direction {} does not fit {} {}", rule_.name(), direction.shape().str(),
                parameter.path(), shape.str());
  }
  for (auto state = states.begin(); state != states.end(); ++state) {
    Tensor& value = state->second;
    const auto shares_it = [&](const Parameter& any) {
      return &TensorAccess::storage(any.value()) == &TensorAccess::storage(value);
    };
    // It would change with the weights, until a resumed run gave it values of its own.
    if (value.defined() && std::ranges::any_of(parameters_.all(), shares_it)) {
      value = detach(std::exchange(value, {})).clone();
      continue;
    }
    if (value.defined() && TensorAccess::storage(value).version > 1) continue;
    throw Error(
        R"({0}: the rule did not set its state "{1}"; set it at the first step, and take it by reference, as in `Tensor& {1} = update.state("{1}")`)",
        rule_.name(), states.extract(state).key());
  }
  return direction;
}

void Updater::prepare(ParameterUpdate& update, float learning_rate, float gradient_scale) {
  const Tensor value = update.parameter->value();
  ParameterState& own = *update.state;
  if (own.updates == 0 && averages()) own.average = MovingAverage::of(value, clock_);

  const GroupSettings group = rule_.settings_of(*update.parameter);
  update.step = rule_.coefficients(++own.updates, learning_rate * group.learning_rate_factor,
                                   group.weight_decay, gradient_scale);
  update.touched_rows_only = group.lazy && !update.gradient->is_dense();
  update.w = TensorAccess::write(value);
  if (update.touched_rows_only) {
    own.moments.cover(rule_, value.shape(), update.gradient->rows());
  } else {
    own.moments.cover_all(rule_, value.shape());
  }
  update.m = own.moments.values[0].mutable_data();
  update.v = own.moments.values[1].mutable_data();
  update.a = own.average.values.mutable_data();
}

void Updater::update_all(float learning_rate, float gradient_scale) {
  std::vector<heed::detail::GradientSum> directions(rule_.own ? updates_.size()
                                                              : 0);  // stand in for the gradients
  if (rule_.own) {  // for all parameters before any moves, since a rule may read another's weights
    const NoTape unrecorded;
    for (std::size_t i = 0; i < updates_.size(); ++i) {
      directions[i].add(run_own_rule(updates_[i], learning_rate, gradient_scale));
      updates_[i].gradient = &directions[i];
    }
    gradient_scale = 1;
  }
  pieces_.clear();
  for (ParameterUpdate& update : updates_) {
    prepare(update, learning_rate, gradient_scale);
    add_pieces(update, update.touched_rows_only ? std::ssize(update.gradient->rows()) : update.rows.count);
  }
  parallel_for(std::ssize(pieces_), 1, [&](Index i, Index /*end*/) { update_piece(pieces_[i]); });
  ++steps_;
  if (averages()) clock_ += MovingAverage::tick(steps_, rule_.options.average_decay);
}

void Updater::update_piece(const Piece& piece) const {
  const ParameterUpdate& update = *piece.update;
  const auto& gradient = *update.gradient;
  const Index width = update.rows.width;
  if (gradient.is_dense()) {
    update_rows(update, piece.begin, piece.end, gradient.dense().data() + (piece.begin * width));
  } else if (update.touched_rows_only) {
    for (Index i = piece.begin; i < piece.end; ++i) {
      constexpr Index rows_ahead = 3;
      if (i + rows_ahead < piece.end) prefetch_row(update, gradient.rows()[i + rows_ahead]);
      const Index row = gradient.rows()[i];
      update_rows(update, row, row + 1, gradient.row_values() + (i * width));
    }
  } else {
    // Touched rows one by one, and each run of rows between them in one sweep that reads no gradient.
    for (Index row = piece.begin, next = 0; row < piece.end; row = next) {
      const float* values = gradient.row(row);
      next = row + 1;
      while (values == nullptr && next < piece.end && gradient.row(next) == nullptr) ++next;
      update_rows(update, row, next, values);
    }
  }
}

// A table is too large for the cache, and the CPU cannot guess which row comes next.
void Updater::prefetch_row(const ParameterUpdate& update, Index row) const {
  const Index width = update.rows.width;
  const Index slot = update.state->moments.slot(row);
  for (const auto& [values, offset] :
       {std::pair(update.w, row), {update.a, row}, {update.m, slot}, {update.v, slot}}) {
    for (Index i = 0; values != nullptr && i < width; i += 16)
      __builtin_prefetch(values + (offset * width) + i, 1);
  }
  if (averages()) __builtin_prefetch(&update.state->average.clocks[row], 1);
  asm volatile("");  // or GCC drops the call, as having no effect
}

void Updater::update_rows(const ParameterUpdate& update, Index begin, Index end,
                          const float* gradient) const {
  const Index width = update.rows.width;
  const Index slot = update.state->moments.slot(begin);
  const auto moment = [&](float* values) { return values == nullptr ? nullptr : values + (slot * width); };
  if (averages()) update.state->average.catch_up(begin, end, width, update.w, update.a, clock_);
  rule_.apply(update.step, gradient, update.w + (begin * width), moment(update.m), moment(update.v),
              (end - begin) * width);
}

void Updater::swap_in_average() {
  if (average_users_ == 0 && averages()) {
    std::vector<std::pair<std::size_t, Tensor>>
        raw;  // all copied first: running out of memory changes nothing
    for (std::size_t i = 0; i < states_.size(); ++i) {
      if (states_[i].updates > 0) raw.emplace_back(i, detach(parameters_.all()[i].value()).clone());
    }
    raw_weights_ = std::move(raw);
    for (const auto& [i, unused] : raw_weights_)
      states_[i].average.read_into(parameters_.all()[i].value(), clock_);
  }
  ++average_users_;
}

void Updater::swap_out_average() noexcept {
  if (--average_users_ > 0) return;
  for (const auto& [i, raw] : raw_weights_)
    std::ranges::copy(raw.values(), TensorAccess::write(parameters_.all()[i].value()));
  raw_weights_.clear();
}

Archive Updater::state() const {
  Archive state;
  state.set("steps", steps_);
  state.set("clock", clock_);
  for (std::size_t i = 0; i < states_.size(); ++i) {
    const ParameterState& own = states_[i];
    if (own.updates == 0) continue;
    const std::string& path = parameters_.all()[i].path();
    state.set("updates/" + path, own.updates);
    own.moments.store(path, state);
    for (const auto& [name, value] : own.of_own_rule)
      state.set(fmt::format("state/{}/{}", path, name), value);
    if (averages()) {
      state.set("average/" + path, own.average.values);
      state.set("average_clocks/" + path, own.average.clocks);
    }
  }
  return state;
}

void Updater::restore(const Archive& state) {
  if (average_users_ > 0) throw Error("{}: cannot restore while AveragedWeights exists", rule_.name());
  Archive unread = state;
  state_of(parameters_).accumulation->awaits_backward = false;
  const auto take = [&](const std::string& path) {
    unread.erase(path);
    return path;
  };
  const auto require = [&](bool fits, const std::string& path) {
    if (!fits)
      throw Error("{}: the optimiser's {} does not fit this model and {}", state.source(), path,
                  rule_.name());
  };

  const Index steps = state.integer(take("steps"));
  const double clock = state.real(take("clock"));
  require(steps >= 0, "steps");
  std::vector<ParameterState> restored;
  for (const Parameter& parameter : parameters_.all()) {
    ParameterState& own = restored.emplace_back();
    const std::string& path = parameter.path();
    if (!state.contains("updates/" + path)) continue;
    const Shape shape = parameter.value().shape();
    const auto copy = [&](const std::string& name, const Shape& wanted) {
      require(state.tensor(take(name)).shape() == wanted, name);
      return state.tensor(name).clone();
    };
    own.updates = state.integer(take("updates/" + path));
    require(own.updates > 0 && own.updates <= steps, "updates/" + path);
    Shape of_moments = shape;
    if (const std::string name = "moment_rows/" + path; state.contains(name)) {
      require(own.moments.set_rows(state.integers(take(name)), shape), name);
      of_moments = shape.with(0, std::ssize(state.integers(name)));
    }
    if (rule_.moment_count() > 0) own.moments.values[0] = copy("first_moment/" + path, of_moments);
    if (rule_.moment_count() > 1) own.moments.values[1] = copy("second_moment/" + path, of_moments);
    for (const Archive of_rule = rule_.own ? state.group("state/" + path) : Archive();
         const auto& entry : of_rule.entries())
      own.of_own_rule[entry.first] =
          state.tensor(take(fmt::format("state/{}/{}", path, entry.first))).clone();
    if (averages()) {
      own.average = {.values = copy("average/" + path, shape),
                     .clocks = state.reals(take("average_clocks/" + path))};
      require(std::ssize(own.average.clocks) == Rows(shape).count, "average_clocks/" + path);
    }
  }
  if (!unread.entries().empty()) require(false, unread.entries().begin()->first);
  steps_ = steps;
  clock_ = clock;
  states_ = std::move(restored);
}

}  // namespace heed::optim::detail
