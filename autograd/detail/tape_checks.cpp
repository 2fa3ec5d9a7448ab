#include <cmath>
#include <heed/autograd/detail/op_support.hpp>
#include <heed/autograd/detail/tape_state.hpp>

namespace heed::detail {
namespace {

bool all_finite(const Tensor& x) {
  return std::ranges::all_of(x.values(), [](float value) { return std::isfinite(value); });
}

/// Like " (in encoder/qkv)" for an op with a parameter, and " (after encoder/qkv)" for one without.
std::string location_in_model(TapeState& tape, const std::vector<Tensor>& inputs) {
  for (const Tensor& input : inputs) {
    if (std::string layer = layer_of(input); !layer.empty()) {
      tape.last_layer = std::move(layer);
      return in_layer(input);
    }
  }
  return tape.last_layer.empty() ? "" : fmt::format(" (after {})", tape.last_layer);
}

/// Whether all that is not finite in `result` is the −∞ of a mask, which a constant or an input brought in.
bool is_only_masked(const Tensor& result, const std::vector<Tensor>& inputs) {
  const auto is_mask = [](float value) { return std::isinf(value) && value < 0; };
  const auto has_mask = [&](const Tensor& input) { return std::ranges::any_of(input.values(), is_mask); };
  return (!is_recorded(inputs) || std::ranges::any_of(inputs, has_mask)) &&
         std::ranges::all_of(result.values(),
                             [&](float value) { return std::isfinite(value) || is_mask(value); });
}

bool was_written_to(const TapeOperand& operand) {
  const std::shared_ptr<Storage> storage = operand.storage.lock();
  return storage != nullptr && storage->version != operand.version;
}

[[noreturn]] void refuse_write(const TapeStep& step, const std::string& tensor, const char* when) {
  throw Error(
      "{}: {} was written to {}, so the gradient would be wrong; call backward before step(), assign() or "
      "mutable_data(), and change a result only with ops, such as where()",
      step.op, tensor, when);
}

}  // namespace

std::string check_op(TapeState* tape, const char* op, const Tensor& result,
                     const std::vector<Tensor>& inputs) {
  for (const Tensor& input : inputs) {
    const Variable* variable = TensorAccess::variable(input).get();
    if (variable != nullptr && variable->is_parameter() && TensorAccess::storage(input).is_unset) {
      throw Error("{}: {} was neither initialised nor loaded; its Parameters have `.initialize = false`", op,
                  variable->path);
    }
  }
  std::string location;
  if (tape != nullptr && tape->options.check_finite) {
    location = location_in_model(*tape, inputs);
    if (!all_finite(result) && !is_only_masked(result, inputs))
      throw Error("{}: its result {} holds NaN or infinity{}", op, result.shape().str(), location);
  }
  if (is_in_parallel_for() && is_recorded(inputs))
    throw Error("{}: cannot be recorded inside parallel_for: a tape sees only its own thread", op);
  return location;
}

void check_backward(const TapeState& tape, bool is_innermost, const Tensor& loss) {
  if (tape.backward_started)
    throw Error("backward: called twice on one tape; record the next pass on a new Tape");
  if (!is_innermost) throw Error("backward: an inner tape is still open, or this tape is another thread's");
  if (loss.size() != 1)
    throw Error("backward: the loss must be a scalar, not {}; take its mean", loss.shape().str());
  if (!tape.wants_gradient(loss)) {
    throw Error(
        "backward: this tape did not record the loss: it was computed before the tape began, or depends on "
        "no watched input and no unfrozen parameter of the tape's Parameters");
  }
}

void require_unchanged(const TapeStep& step) {
  if (was_written_to(step.result)) refuse_write(step, "its result", "after the op ran");
  for (int i = 0; i < std::ssize(step.inputs); ++i) {
    const TapeOperand& input = step.inputs[i];
    const Variable* variable = input.variable.get();
    if (was_written_to(input)) {
      const bool has_path = variable != nullptr && variable->is_parameter();
      refuse_write(step, has_path ? variable->path : fmt::format("its input {}", i), "after the op ran");
    }
    if (variable != nullptr && variable->version != 0 && input.version > variable->version)
      refuse_write(step, fmt::format("its input {}", i), "after another op made it");
  }
}

void require_finite_gradients(const TapeStep& step) {
  for (const TapeOperand& operand : step.inputs) {
    const Variable* input = operand.variable.get();
    if (input != nullptr && !all_finite(input->gradient.read(input->shape, 1))) {
      throw Error("{}: the gradient of its input {} holds NaN or infinity{}", step.op, input->shape.str(),
                  step.location);
    }
  }
}

}  // namespace heed::detail
