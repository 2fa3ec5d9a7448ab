#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <heed/autograd/detail/op_support.hpp>
#include <heed/autograd/detail/variable.hpp>
#include <heed/autograd/tape.hpp>
#include <heed/core/detail/storage.hpp>
#include <heed/core/error.hpp>
#include <heed/core/profile.hpp>
#include <heed/core/threads.hpp>
#include <utility>

namespace heed {

using detail::TensorAccess;
using detail::Variable;

struct detail::TapeState {
  struct Step {
    const char* op;
    std::shared_ptr<Variable> result;
    std::vector<std::shared_ptr<Variable>> inputs;  // null where no gradient is wanted
    std::function<void(Backward&)> rule;
    std::string place{};  // in the model, with `check_finite`
  };

  TapeOptions options;
  std::uint64_t id;
  std::vector<std::shared_ptr<Accumulation>> accumulations;  // of the Parameters that it trains
  Random noise;
  TapeState* outer;
  std::uint64_t draws = 0;
  std::vector<Step> steps;
  std::vector<std::shared_ptr<Variable>> watched;
  bool backward_started = false;  // backward has begun; nothing more is recorded
  double loss_weight = 0;
  std::string last_layer{};  // with `check_finite`

  bool trains(const Variable& parameter) const {
    return std::ranges::find(accumulations, parameter.accumulation) != accumulations.end();
  }

  bool wants_gradient(const Tensor& tensor) const {
    const Variable* variable = TensorAccess::variable(tensor).get();
    if (variable == nullptr) return false;
    return variable->tape == id ||
           (variable->set != 0 && options.parameter_gradients && !variable->frozen && trains(*variable));
  }

  std::shared_ptr<Variable> attach_variable(Tensor& tensor) const {
    auto variable = std::make_shared<Variable>(Variable{.shape = tensor.shape(), .tape = id});
    TensorAccess::set_variable(tensor, variable);
    return variable;
  }
};

namespace {

thread_local detail::TapeState* innermost_tape = nullptr;

detail::TapeState* recording_tape() {
  return innermost_tape != nullptr && !innermost_tape->backward_started ? innermost_tape : nullptr;
}

bool all_finite(std::span<const float> values) {
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
}

void require_finite_gradients(const detail::TapeState::Step& step) {
  for (const auto& input : step.inputs) {
    if (input != nullptr && !all_finite(input->gradient.read(input->shape, 1).values())) {
      throw Error("{}: the gradient of its input {} holds NaN or infinity{}", step.op, input->shape.str(),
                  step.place);
    }
  }
}

/// Like " (in encoder/qkv)" for an op with a parameter, and " (after encoder/qkv)" for one without.
std::string place_in_model(detail::TapeState& tape, const std::vector<Tensor>& inputs) {
  for (const Tensor& input : inputs) {
    if (std::string layer = detail::layer_of(input); !layer.empty()) {
      tape.last_layer = std::move(layer);
      return detail::in_layer(input);
    }
  }
  return tape.last_layer.empty() ? "" : fmt::format(" (after {})", tape.last_layer);
}

void require_finite_result(const char* op, const Tensor& result, const std::vector<Tensor>& inputs,
                           const std::string& place) {
  if (all_finite(result.values())) return;
  const auto is_hidden = [](float value) { return std::isinf(value) && value < 0; };
  const auto is_masked = [&](const Tensor& input) { return std::ranges::any_of(input.values(), is_hidden); };
  const bool may_be_masked = !is_recorded(inputs) || std::ranges::any_of(inputs, is_masked);
  if (may_be_masked && std::ranges::all_of(result.values(), [&](float value) {
        return std::isfinite(value) || is_hidden(value);
      }))
    return;
  throw Error("{}: its result {} holds NaN or infinity{}", op, result.shape().str(), place);
}

void require_values(const char* op, const std::vector<Tensor>& inputs) {
  for (const Tensor& input : inputs) {
    const Variable* variable = TensorAccess::variable(input).get();
    if (variable != nullptr && variable->set != 0 && TensorAccess::storage(input).is_unset) {
      throw Error("{}: {} was neither initialised nor loaded; its Parameters have `.initialize = false`", op,
                  variable->path);
    }
  }
}

/// So that an optimiser can tell why it got no gradient.
void note_other_models(const detail::TapeState& tape, const std::vector<Tensor>& inputs) {
  for (const Tensor& input : inputs) {
    if (detail::is_of_other_model(input)) TensorAccess::variable(input)->accumulation->other_tape = tape.id;
  }
}

/// Such as what a GAN's generator left on its critic.
void forget_leftovers(const std::vector<detail::TapeState::Step>& steps) {
  for (const auto& step : steps) {
    for (const auto& input : step.inputs) {
      if (input != nullptr && input->is_stale) input->clear_gradient();
    }
  }
}

/// Once for each tape.
void count_loss(const detail::TapeState& tape, const detail::TapeState::Step& step) {
  for (const auto& input : step.inputs) {
    if (input != nullptr && input->set != 0 && std::exchange(input->last_tape, tape.id) != tape.id)
      input->loss_weight += tape.loss_weight;
  }
}

}  // namespace

Tape::Tape(Parameters& parameters, const TapeOptions& options) {
  static std::atomic<std::uint64_t> tapes_made = 0;
  detail::ParameterSet& set = detail::state_of(parameters);
  const std::uint64_t number = options.dropout ? set.tape_count++ : 0;
  Random noise = Random(set.options.seed).fork(number);
  if (set.rank != 0) noise = noise.fork(fnv1a("rank")).fork(set.rank);
  state_ = std::make_unique<detail::TapeState>(detail::TapeState{
      .options = options, .id = ++tapes_made, .accumulations = {}, .noise = noise, .outer = innermost_tape});
  watch(parameters);
  innermost_tape = state_.get();
}

NoTape::NoTape() : tape_(none_, {.dropout = false}) {
  tape_.state_->accumulations.clear();
}

Tape::~Tape() {
  // Tapes on the heap need not end in order.
  for (auto** link = &innermost_tape; *link != nullptr; link = &(*link)->outer) {
    if (*link != state_.get()) continue;
    *link = state_->outer;
    break;
  }
}

Tensor Tape::watch(const Tensor& input) {
  if (!input.defined()) throw Error("watch: the input is absent");
  Tensor watched = input;
  const Variable* variable = TensorAccess::variable(input).get();
  if (variable == nullptr || variable->tape != state_->id) {
    const auto own = state_->attach_variable(watched);
    if (state_->wants_gradient(input)) {  // a parameter, whose own sum may hold earlier losses
      state_->steps.push_back({"watch", own, {TensorAccess::variable(input)}, [](Backward& pass) {
                                 pass.add(0, pass.gradient());
                               }});
    }
  }
  state_->watched.emplace_back(TensorAccess::variable(watched))->is_watched = true;
  return watched;
}

void Tape::watch(Parameters& parameters) {
  const auto& accumulation = detail::state_of(parameters).accumulation;
  if (accumulation->other_tape == state_->id)
    throw Error(
        "watch: these parameters have already run under this tape; watch them before the forward pass");
  if (std::ranges::count(state_->accumulations, accumulation) == 0)
    state_->accumulations.push_back(accumulation);
}

void Tape::backward(const Tensor& loss) {
  detail::TapeState& tape = *state_;
  if (tape.backward_started)
    throw Error("backward: called twice on one tape; record the next pass on a new Tape");
  if (&tape != innermost_tape)
    throw Error("backward: an inner tape is still open, or this tape is another thread's");
  if (loss.size() != 1)
    throw Error("backward: the loss must be a scalar, not {}; take its mean", loss.shape().str());
  if (!tape.wants_gradient(loss)) {
    throw Error(
        "backward: this tape did not record the loss: it was computed before the tape began, or depends on "
        "no watched input and no unfrozen parameter of the tape's Parameters");
  }
  tape.backward_started = true;
  tape.loss_weight = loss_weight(loss);
  auto steps = std::move(tape.steps);
  for (const auto& accumulation : tape.accumulations) {
    if (!tape.options.parameter_gradients) break;
    accumulation->loss_weight += tape.loss_weight;
    accumulation->last_optimizer = 0;
    accumulation->other_tape = 0;
  }
  if (tape.loss_weight == 0) return;
  forget_leftovers(steps);

  TensorAccess::variable(loss)->gradient.add(
      Tensor::full(loss.shape(), static_cast<float>(tape.loss_weight)));
  // Last op first. Dropping each step as it is done frees its activations for the steps that follow.
  for (; !steps.empty(); steps.pop_back()) {
    const auto& step = steps.back();
    detail::GradientSum& sum = step.result->gradient;
    if (sum.is_absent()) continue;
    Backward backward(sum.is_dense() ? sum.dense() : sum.read(step.result->shape, 1), step.inputs, step.op);
    if (!step.result->is_watched) sum.clear();
    step.rule(backward);
    count_loss(tape, step);
    if (tape.options.check_finite) require_finite_gradients(step);
    detail::charge_time(step.op, /*backward=*/true);
  }
}

Tensor Tape::gradient(const Tensor& watched) const {
  const auto& variable = TensorAccess::variable(watched);
  if (std::ranges::find(state_->watched, variable) == state_->watched.end()) {
    throw Error("gradient: the tensor {} is not a result of this tape's watch", watched.shape().str());
  }
  if (!state_->backward_started) throw Error("gradient: call backward first");
  return variable->gradient.read(variable->shape,
                                 state_->loss_weight > 0 ? static_cast<float>(1 / state_->loss_weight) : 0);
}

bool Backward::wants(int input) const {
  if (input < 0 || input >= std::ssize(inputs_))
    throw Error("{}: there is no input {} among its {}", op_, input, inputs_.size());
  return inputs_[input] != nullptr;
}

void Backward::add(int input, const Tensor& gradient) {
  if (!wants(input)) return;
  if (!gradient.defined() || gradient.shape() != inputs_[input]->shape) {
    throw Error("{}: a gradient {} does not fit input {} of shape {}", op_, gradient.shape().str(), input,
                inputs_[input]->shape.str());
  }
  inputs_[input]->gradient.add(gradient);
}

detail::GradientSum& detail::gradient_sum(Backward& backward, int input) {
  return backward.inputs_[input]->gradient;
}

bool is_recorded(const std::vector<Tensor>& inputs) {
  const detail::TapeState* tape = recording_tape();
  return tape != nullptr &&
         std::ranges::any_of(inputs, [&](const Tensor& input) { return tape->wants_gradient(input); });
}

Tensor record(const char* op, Tensor result, const std::vector<Tensor>& inputs,
              std::function<void(Backward&)> rule) {
  if (!result.defined()) throw Error("{}: the result is absent", op);
  if (innermost_tape != nullptr && innermost_tape->backward_started)
    return result;  // within a rule, which is timed as a whole

  if (result.size() == 1 && TensorAccess::loss_weight(result) < 0) {
    double weight = -1;
    for (const Tensor& input : inputs) weight = std::max(weight, TensorAccess::loss_weight(input));
    TensorAccess::set_loss_weight(result, weight);
  }
  detail::TapeState* tape = recording_tape();
  require_values(op, inputs);
  std::string place;
  if (tape != nullptr && tape->options.check_finite) {
    place = place_in_model(*tape, inputs);
    require_finite_result(op, result, inputs, place);
  }
  if (tape != nullptr && !tape->accumulations.empty()) note_other_models(*tape, inputs);
  if (is_recorded(inputs)) {
    if (detail::is_in_parallel_for())
      throw Error("{}: cannot be recorded inside parallel_for: a tape sees only its own thread", op);
    detail::TapeState::Step step{.op = op,
                                 .result = tape->attach_variable(result),
                                 .rule = std::move(rule),
                                 .place = std::move(place)};
    step.inputs.reserve(inputs.size());
    for (const Tensor& input : inputs) {
      step.inputs.push_back(tape->wants_gradient(input) ? TensorAccess::variable(input) : nullptr);
    }
    tape->steps.push_back(std::move(step));
  }
  detail::charge_time(op);
  return result;
}

bool detail::is_of_other_model(const Tensor& weight) {
  const Variable* variable = TensorAccess::variable(weight).get();
  return variable != nullptr && variable->set != 0 && recording_tape() != nullptr &&
         !recording_tape()->trains(*variable);
}

std::optional<Random> training_noise() {
  detail::TapeState* tape = recording_tape();
  if (tape == nullptr || !tape->options.dropout) return std::nullopt;
  return tape->noise.fork(tape->draws++);
}

Tensor detach(const Tensor& x) {
  return TensorAccess::view(x, x.shape());
}

double loss_weight(const Tensor& loss) {
  const double weight = TensorAccess::loss_weight(loss);
  return weight < 0 ? 1 : weight;
}

Tensor with_loss_weight(const Tensor& loss, double weight) {
  if (!std::isfinite(weight) || weight < 0)
    throw Error("with_loss_weight: {} is not a weight: it must be finite and at least 0", weight);
  Tensor weighted = loss;
  TensorAccess::set_loss_weight(weighted, weight);
  return weighted;
}

}  // namespace heed
