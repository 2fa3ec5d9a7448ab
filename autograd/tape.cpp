// Reverse-mode differentiation. Each op appends a step to its thread's tape, and `backward` runs the steps'
// rules from the last to the first.
#include <atomic>
#include <heed/autograd/detail/tape_state.hpp>
#include <heed/core/error.hpp>
#include <heed/core/profile.hpp>
#include <utility>

namespace heed {

using detail::recording_tape;
using detail::TapeState;
using detail::TapeStep;
using detail::TensorAccess;
using detail::Variable;

namespace {
thread_local TapeState* innermost_tape = nullptr;
}

Tensor record(const char* op, Tensor result, const std::vector<Tensor>& inputs,
              std::function<void(Backward&)> rule) {
  if (!result.defined()) throw Error("{}: the result is absent", op);
  TapeState* tape = innermost_tape;
  if (tape != nullptr && tape->backward_started) return result;  // a backward rule has called this op
  std::string location = detail::check_op(tape, op, result, inputs);
  detail::inherit_loss_weight(result, inputs);
  if (tape != nullptr) note_other_models(*tape, inputs);

  if (is_recorded(inputs)) {
    TapeStep step{op, tape->result_operand(result), {}, std::move(rule), std::move(location)};
    step.inputs.reserve(inputs.size());
    for (const Tensor& input : inputs) step.inputs.push_back(tape->input_operand(input));
    tape->steps.push_back(std::move(step));
  }
  detail::charge_time(op);
  return result;
}

void Tape::backward(const Tensor& loss) {
  TapeState& tape = *state_;
  check_backward(tape, &tape == innermost_tape, loss);
  tape.loss_weight = detail::backward_weight(loss);
  begin_accumulation(tape, loss);
  tape.backward_started = true;
  if (tape.loss_weight == 0) return tape.steps.clear();

  // The chain rule starts from d(weight × loss) / d(loss).
  TensorAccess::variable(loss)->gradient.add(
      Tensor::full(loss.shape(), static_cast<float>(tape.loss_weight)));
  // Dropping each step as it is done frees its activations for the steps that follow.
  while (!tape.steps.empty()) {
    const TapeStep step = std::move(tape.steps.back());
    tape.steps.pop_back();
    Variable& result = *step.result.variable;
    detail::GradientSum& sum = result.gradient;
    if (sum.is_absent()) continue;  // the loss does not depend on this result
    require_unchanged(step);
    Backward backward(sum.is_dense() ? sum.dense() : sum.read(result.shape, 1), step);
    if (!result.is_watched) sum.clear();
    step.rule(backward);  // adds to the gradients of the inputs
    count_loss(tape, step);
    if (tape.options.check_finite) require_finite_gradients(step);
    detail::charge_time(step.op, /*backward=*/true);
  }
}

bool Backward::wants(int input) const {
  if (input < 0 || input >= std::ssize(step_.inputs))
    throw Error("{}: there is no input {} among its {}", step_.op, input, step_.inputs.size());
  return step_.inputs[input].variable != nullptr;
}

void Backward::add(int input, const Tensor& gradient) {
  if (!wants(input)) return;
  Variable& variable = *step_.inputs[input].variable;
  if (!gradient.defined() || gradient.shape() != variable.shape) {
    throw Error("{}: a gradient {} does not fit input {} of shape {}", step_.op, gradient.shape().str(),
                input, variable.shape.str());
  }
  variable.gradient.add(gradient);
}

detail::GradientSum& detail::gradient_sum(Backward& backward, int input) {
  return backward.step_.inputs[input].variable->gradient;
}

Tape::Tape(Parameters& parameters, const TapeOptions& options) {
  static std::atomic<std::uint64_t> tapes_made = 0;
  detail::ParameterSet& set = detail::state_of(parameters);
  Random noise = Random(set.noise_seed).fork(options.dropout ? set.tape_count++ : 0);
  if (set.rank != 0) noise = noise.fork(fnv1a("rank")).fork(set.rank);
  state_ = std::make_unique<TapeState>(
      TapeState{.options = options, .id = ++tapes_made, .noise = noise, .outer = innermost_tape});
  watch(parameters);
  if (options.parameter_gradients) set.accumulation->awaits_backward = true;
  innermost_tape = state_.get();
  detail::tape_hooks = &detail::hooks_for_core;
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
      state_->steps.push_back({"watch", {own}, {{TensorAccess::variable(input)}}, [](Backward& pass) {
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

Tensor Tape::gradient(const Tensor& watched) const {
  const auto& variable = TensorAccess::variable(watched);
  if (std::ranges::find(state_->watched, variable) == state_->watched.end()) {
    throw Error("gradient: the tensor {} is not a result of this tape's watch", watched.shape().str());
  }
  if (!state_->backward_started) throw Error("gradient: call backward first");
  return variable->mean_gradient(state_->loss_weight);
}

TapeState* detail::recording_tape() {
  return innermost_tape != nullptr && !innermost_tape->backward_started ? innermost_tape : nullptr;
}

bool is_recorded(const std::vector<Tensor>& inputs) {
  const TapeState* tape = recording_tape();
  return tape != nullptr &&
         std::ranges::any_of(inputs, [&](const Tensor& input) { return tape->wants_gradient(input); });
}

bool detail::is_of_other_model(const Tensor& weight) {
  const Variable* variable = TensorAccess::variable(weight).get();
  return variable != nullptr && variable->is_parameter() && recording_tape() != nullptr &&
         !recording_tape()->trains(*variable);
}

std::optional<Random> training_noise() {
  TapeState* tape = recording_tape();
  if (tape == nullptr || !tape->options.dropout) return std::nullopt;
  return tape->noise.fork(tape->draws++);
}

Tensor detach(const Tensor& x) {
  return TensorAccess::view(x, x.shape());
}

}  // namespace heed
