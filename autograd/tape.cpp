#include <algorithm>
#include <atomic>
#include <cmath>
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
  };

  TapeOptions options;
  std::uint64_t id;
  std::uint64_t set;
  std::shared_ptr<double> total_loss_weight;
  Random noise;
  TapeState* outer;
  std::uint64_t draws = 0;
  std::vector<Step> steps;
  std::vector<std::shared_ptr<Variable>> watched;
  bool spent = false;  // backward has begun; nothing more is recorded
  double loss_weight = 0;

  bool wants_gradient(const Tensor& tensor) const {
    const Variable* variable = TensorAccess::variable(tensor).get();
    if (variable == nullptr) return false;
    return variable->tape == id || (variable->set == set && options.parameter_gradients && !variable->frozen);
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
  return innermost_tape != nullptr && !innermost_tape->spent ? innermost_tape : nullptr;
}

bool all_finite(std::span<const float> values) {
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
}

void require_finite_gradients(const detail::TapeState::Step& step) {
  for (const auto& input : step.inputs) {
    if (input != nullptr && !all_finite(input->gradient.read(input->shape, 1).values())) {
      throw Error("{}: the gradient of its input {} holds NaN or infinity", step.op, input->shape.str());
    }
  }
}

}  // namespace

Tape::Tape(Parameters& parameters, const TapeOptions& options) {
  static std::atomic<std::uint64_t> tapes_made = 0;
  detail::ParameterSet& set = detail::state_of(parameters);
  const std::uint64_t number = options.dropout ? set.tape_count++ : 0;
  Random noise = Random(set.options.seed).fork(number);
  if (set.rank != 0) noise = noise.fork(fnv1a("rank")).fork(set.rank);
  state_ = std::make_unique<detail::TapeState>(detail::TapeState{.options = options,
                                                                 .id = ++tapes_made,
                                                                 .set = set.id,
                                                                 .total_loss_weight = set.loss_weight,
                                                                 .noise = noise,
                                                                 .outer = innermost_tape});
  innermost_tape = state_.get();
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
  Tensor watched = detach(input);
  state_->watched.push_back(state_->attach_variable(watched));
  return watched;
}

void Tape::backward(const Tensor& loss) {
  detail::TapeState& tape = *state_;
  if (tape.spent) throw Error("backward: called twice on one tape; record the next pass on a new Tape");
  if (&tape != innermost_tape)
    throw Error("backward: an inner tape is still open, or this tape is another thread's");
  if (loss.size() != 1)
    throw Error("backward: the loss must be a scalar, not {}; take its mean", loss.shape().str());
  if (!tape.wants_gradient(loss)) {
    throw Error(
        "backward: this tape did not record the loss: it was computed before the tape began, or depends on "
        "no watched input and no unfrozen parameter of the tape's Parameters");
  }
  tape.spent = true;
  tape.loss_weight = loss_weight(loss);
  auto steps = std::move(tape.steps);
  if (tape.loss_weight == 0) return;
  if (tape.options.parameter_gradients) *tape.total_loss_weight += tape.loss_weight;

  TensorAccess::variable(loss)->gradient.add(
      Tensor::full(loss.shape(), static_cast<float>(tape.loss_weight)));
  // Last op first. Dropping each step as it is done frees its activations for the steps that follow.
  for (; !steps.empty(); steps.pop_back()) {
    const auto& step = steps.back();
    detail::GradientSum& sum = step.result->gradient;
    if (sum.is_absent()) continue;
    Backward backward(sum.is_dense() ? sum.dense() : sum.read(step.result->shape, 1), step.inputs, step.op);
    sum.clear();
    step.rule(backward);
    if (tape.options.check_finite) require_finite_gradients(step);
    Profile::charge(step.op, /*backward=*/true);
  }
}

Tensor Tape::gradient(const Tensor& watched) const {
  const auto& variable = TensorAccess::variable(watched);
  if (std::ranges::find(state_->watched, variable) == state_->watched.end()) {
    throw Error("gradient: the tensor {} is not a result of this tape's watch", watched.shape().str());
  }
  if (!state_->spent) throw Error("gradient: call backward first");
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
  if (innermost_tape != nullptr && innermost_tape->spent)
    return result;  // within a rule, which is timed as a whole

  if (result.size() == 1 && TensorAccess::loss_weight(result) < 0) {
    double weight = -1;
    for (const Tensor& input : inputs) weight = std::max(weight, TensorAccess::loss_weight(input));
    TensorAccess::set_loss_weight(result, weight);
  }
  detail::TapeState* tape = recording_tape();
  if (tape != nullptr && tape->options.check_finite && !all_finite(result.values())) {
    throw Error("{}: its result {} holds NaN or infinity", op, result.shape().str());
  }
  if (is_recorded(inputs)) {
    if (detail::runs_a_piece())
      throw Error("{}: cannot be recorded inside parallel_for: a tape sees only its own thread", op);
    detail::TapeState::Step step{.op = op, .result = tape->attach_variable(result), .rule = std::move(rule)};
    step.inputs.reserve(inputs.size());
    for (const Tensor& input : inputs) {
      step.inputs.push_back(tape->wants_gradient(input) ? TensorAccess::variable(input) : nullptr);
    }
    tape->steps.push_back(std::move(step));
  }
  Profile::charge(op);
  return result;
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
