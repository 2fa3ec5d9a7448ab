#pragma once

#include <algorithm>
#include <heed/autograd/detail/variable.hpp>
#include <heed/autograd/tape.hpp>
#include <heed/core/detail/storage.hpp>

namespace heed::detail {

/// An input or the result of a recorded op.
struct TapeOperand {
  std::shared_ptr<Variable> variable;  // null where no gradient is wanted
  std::weak_ptr<Storage> storage{};    // weak, so that values which no rule needs are freed
  std::uint64_t version = 0;           // of the values when the op ran
};

/// One recorded op.
struct TapeStep {
  const char* op;
  TapeOperand result;
  std::vector<TapeOperand> inputs;
  std::function<void(Backward&)> rule;
  std::string location{};  // in the model, with `check_finite`
};

struct TapeState {
  TapeOptions options;
  std::uint64_t id;
  Random noise;
  TapeState* outer;
  std::vector<std::shared_ptr<Accumulation>> accumulations;  // one for each Parameters that it trains
  std::vector<TapeStep> steps;
  std::vector<std::shared_ptr<Variable>> watched;
  std::uint64_t draws = 0;        // of noise
  bool backward_started = false;  // nothing more is recorded then
  double loss_weight = 0;
  std::string last_layer{};  // with `check_finite`

  bool trains(const Variable& parameter) const {
    return std::ranges::find(accumulations, parameter.accumulation) != accumulations.end();
  }

  bool wants_gradient(const Tensor& tensor) const {
    const Variable* variable = TensorAccess::variable(tensor).get();
    if (variable == nullptr) return false;
    return variable->tape == id || (variable->is_parameter() && options.parameter_gradients &&
                                    !variable->frozen && trains(*variable));
  }

  TapeOperand input_operand(const Tensor& input) const {
    if (!input.defined()) return {};
    return {wants_gradient(input) ? TensorAccess::variable(input) : nullptr,
            TensorAccess::shared_storage(input), TensorAccess::storage(input).version};
  }

  /// Gives an op's result a place for its gradient.
  TapeOperand result_operand(Tensor& result) const {
    TapeOperand operand{attach_variable(result), TensorAccess::shared_storage(result),
                        TensorAccess::storage(result).version};
    operand.variable->version = operand.version;
    return operand;
  }

  std::shared_ptr<Variable> attach_variable(Tensor& tensor) const {
    auto variable = std::make_shared<Variable>(Variable{.shape = tensor.shape(), .tape = id});
    TensorAccess::set_variable(tensor, variable);
    return variable;
  }
};

/// This thread's innermost tape, or null if there is none or its backward pass has begun.
TapeState* recording_tape();

/// What `Tensor::clone` and `Tensor::assign` ask of a tape.
inline constexpr TapeHooks hooks_for_core{
    .is_recorded = [](const Tensor& tensor) { return heed::is_recorded({tensor}); },
    .record_clone =
        [](const Tensor& copy, const Tensor& source) {
          return record("clone", copy, {source}, [](Backward& pass) { pass.add(0, pass.gradient()); });
        }};

// tape_checks.cpp: each throws on misuse, or on values that are not finite.

/// `tape` may be null. Returns the op's `TapeStep::location`.
std::string check_op(TapeState* tape, const char* op, const Tensor& result,
                     const std::vector<Tensor>& inputs);
void check_backward(const TapeState& tape, bool is_innermost, const Tensor& loss);
/// A rule is right only for the values that its op saw.
void require_unchanged(const TapeStep& step);
void require_finite_gradients(const TapeStep& step);

// accumulation.cpp: how the losses of several tapes add up, for one optimiser or several.

void inherit_loss_weight(Tensor& result, const std::vector<Tensor>& inputs);
/// Marks Parameters that the tape uses but does not train, so that their optimiser can explain the mistake.
void note_other_models(const TapeState& tape, const std::vector<Tensor>& inputs);
/// Counts the tape's loss for each Parameters, and clears the stale gradients that its steps will add to.
/// Throws if the loss and an earlier one of the same step are of different kinds.
void begin_accumulation(const TapeState& tape, const Tensor& loss);
/// Counts the tape's loss for each parameter among the step's inputs, unless an earlier step has.
void count_loss(const TapeState& tape, const TapeStep& step);

}  // namespace heed::detail
