// The block is recorded as usual, and its steps are then replaced by one. That step's rule records them
// again, and `backward` goes on with them.
#include <heed/autograd/detail/tape_state.hpp>
#include <heed/autograd/recompute.hpp>
#include <heed/core/error.hpp>
#include <unordered_set>

namespace heed::detail {
namespace {

thread_local int rewinds = 0;

/// While one exists, a tape that is in its backward pass records again, from an earlier draw of noise.
class Rewind {
 public:
  Rewind(TapeState& tape, std::uint64_t draws) : tape_(tape), draws_(std::exchange(tape.draws, draws)) {
    tape.backward_started = false;
    ++rewinds;
  }
  ~Rewind() {
    tape_.backward_started = true;
    tape_.draws = draws_;
    --rewinds;
  }
  Rewind(const Rewind&) = delete;
  Rewind& operator=(const Rewind&) = delete;

 private:
  TapeState& tape_;
  std::uint64_t draws_;
};

struct RunAgain {
  std::function<Tensor()> block;
  TapeState* tape;
  std::uint64_t first_draw;
  Tensor first_result;

  void operator()(Backward& pass) const {
    const Rewind rewind(*tape, first_draw);
    const Tensor result = block();
    if (!tape->wants_gradient(result) || result.shape() != first_result.shape() ||
        !std::ranges::equal(std::as_bytes(result.values()), std::as_bytes(first_result.values()))) {
      throw Error(
          "recompute: the block gave another result the second time; pass its inputs as arguments, not by "
          "reference, and draw its random numbers from training_noise()");
    }
    TensorAccess::variable(result)->gradient.add(pass.gradient());
  }
};

/// What these steps read that gets a gradient, and that none of them made.
std::vector<TapeOperand> outside_inputs(std::span<const TapeStep> steps) {
  std::vector<TapeOperand> inputs;
  std::unordered_set<const Variable*> known{nullptr};
  for (const TapeStep& step : steps) {
    for (const TapeOperand& input : step.inputs) {
      if (known.insert(input.variable.get()).second) inputs.push_back(input);
    }
    known.insert(step.result.variable.get());
  }
  return inputs;
}

void refuse_gradient(Backward& /*pass*/) {
  throw Error(
      "recompute: the loss uses a tensor from inside the block; return it as part of the result, or compute "
      "it outside");
}

}  // namespace

bool is_recomputing() {
  return rewinds > 0;
}

Tensor recompute(const std::function<Tensor()>& block) {
  TapeState* tape = recording_tape();
  if (tape == nullptr) return block();
  std::vector<TapeStep>& steps = tape->steps;
  const Index first_step = std::ssize(steps);
  const std::uint64_t first_draw = tape->draws;
  const std::size_t watched = tape->watched.size();
  Tensor result = block();
  if (tape->watched.size() != watched) throw Error("recompute: a tensor inside the block cannot be watched");

  const std::span inner = std::span(steps).subspan(first_step);
  const auto last = std::ranges::find(inner, TensorAccess::variable(result),
                                      [](const TapeStep& step) { return step.result.variable; });
  if (last == inner.end()) return result;  // a constant, or one of its inputs
  TapeStep whole{"recompute", last->result, outside_inputs(inner),
                 RunAgain{block, tape, first_draw, detach(result)}};

  // Dropping the rules frees the activations. What is then still held elsewhere has left the block by a side
  // door.
  for (TapeStep& step : inner) step = {"recompute", std::move(step.result), {}, refuse_gradient};
  const auto is_done_with = [&](const TapeStep& step) {
    return step.result.variable == whole.result.variable || step.result.variable.use_count() == 1;
  };
  steps.erase(std::remove_if(steps.begin() + first_step, steps.end(), is_done_with), steps.end());
  steps.push_back(std::move(whole));
  return result;
}

}  // namespace heed::detail
