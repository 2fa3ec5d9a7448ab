// A loss is a mean that carries its weight, such as its number of tokens. Backward passes add up weight ×
// gradient, and the optimiser divides by the sum of the weights. So several batches act as one large one.
#include <cmath>
#include <heed/autograd/detail/tape_state.hpp>
#include <heed/core/error.hpp>
#include <utility>

namespace heed {

using detail::TensorAccess;

namespace {

// What a tensor has in place of a weight.
constexpr double unweighted = -1;             // it was made from general ops
constexpr double only_unweighted_terms = -2;  // it is a loss of no items, plus such a term

}  // namespace

double loss_weight(const Tensor& loss) {
  const double weight = TensorAccess::loss_weight(loss);
  return weight == unweighted ? 1 : std::max(weight, 0.0);
}

double detail::backward_weight(const Tensor& loss) {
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

void detail::inherit_loss_weight(Tensor& result, const std::vector<Tensor>& inputs) {
  if (result.size() != 1 || TensorAccess::loss_weight(result) >= 0) return;
  double weight = unweighted;
  bool has_unweighted_term = false;
  for (const Tensor& input : inputs) {
    const double own = TensorAccess::loss_weight(input);
    weight = std::max(weight, own == only_unweighted_terms ? 0 : own);
    has_unweighted_term = has_unweighted_term || (own < 0 && TensorAccess::variable(input) != nullptr);
  }
  TensorAccess::set_loss_weight(result, weight == 0 && has_unweighted_term ? only_unweighted_terms : weight);
}

void detail::note_other_models(const TapeState& tape, const std::vector<Tensor>& inputs) {
  if (tape.accumulations.empty()) return;  // a NoTape
  for (const Tensor& input : inputs) {
    if (is_of_other_model(input)) TensorAccess::variable(input)->accumulation->other_tape = tape.id;
  }
}

void detail::begin_accumulation(const TapeState& tape, const Tensor& loss) {
  if (!tape.options.parameter_gradients) return;
  const LossKind kind = TensorAccess::loss_weight(loss) < 0 ? LossKind::unweighted : LossKind::weighted;
  for (const auto& accumulation : tape.accumulations) {
    if (tape.loss_weight == 0 || accumulation->kind == LossKind::none || accumulation->kind == kind) continue;
    throw Error(
        "backward: one loss of this step is a mean over items, and another is made from general ops and "
        "would count as a "
        "single item; add a penalty to the loss on the same tape, or give each loss its weight with "
        "with_loss_weight");
  }
  for (const auto& accumulation : tape.accumulations) {
    if (tape.loss_weight > 0) accumulation->kind = kind;
    accumulation->loss_weight += tape.loss_weight;
    accumulation->awaits_backward = false;
    accumulation->last_optimizer = 0;
    accumulation->other_tape = 0;
  }
  if (tape.loss_weight == 0) return;
  // In a GAN, the generator's loss leaves a gradient on the critic. The critic's step must not include it.
  for (const TapeStep& step : tape.steps) {
    for (const TapeOperand& input : step.inputs) {
      if (input.variable != nullptr && input.variable->is_stale) input.variable->clear_gradient();
    }
  }
}

void detail::count_loss(const TapeState& tape, const TapeStep& step) {
  for (const TapeOperand& operand : step.inputs) {
    Variable* input = operand.variable.get();
    if (input != nullptr && input->is_parameter() && std::exchange(input->last_tape, tape.id) != tape.id)
      input->loss_weight += tape.loss_weight;
  }
}

}  // namespace heed
