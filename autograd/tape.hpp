#pragma once

#include <functional>
#include <heed/autograd/parameters.hpp>
#include <heed/core/random.hpp>
#include <heed/core/tensor.hpp>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace heed {

class Backward;

namespace detail {
struct TapeState;
struct TapeStep;
class GradientSum;
/// For the built-in ops, which write in place. Only for a wanted input.
GradientSum& gradient_sum(Backward& backward, int input);
/// Whether `weight` is a parameter of a model that the recording tape does not train.
bool is_of_other_model(const Tensor& weight);
}  // namespace detail

struct TapeOptions {
  /// False turns dropout off, for gradients of the model as it predicts.
  bool dropout = true;
  /// Throw at the first op whose result is NaN or infinite, naming it and its layer. A −∞ that comes from a
  /// constant, as a mask's does, may pass. Slow.
  bool check_finite = false;
  /// False leaves the parameters' gradients alone: only watched inputs get one.
  bool parameter_gradients = true;
};

/// While a tape exists, ops on its thread are recorded and dropout is on. With none, a model just predicts.
/// An inner tape hides the outer one until it ends; what the outer one recorded is constant to it.
///
/// The parameters of other Parameters are constants too, and their layers run without dropout. A bare call of
/// `dropout` belongs to no model, so run a teacher that has one under a NoTape.
class Tape {
 public:
  explicit Tape(Parameters& parameters, const TapeOptions& options = {});
  ~Tape();
  Tape(const Tape&) = delete;
  Tape& operator=(const Tape&) = delete;

  /// The same values, as a tensor whose gradient `gradient` gives after `backward`. The gradient still flows
  /// on to whatever `input` came from; `watch(detach(input))` stops it.
  Tensor watch(const Tensor& input);
  /// Trains these parameters too, with gradients and dropout. Throws if they have already run under this
  /// tape.
  void watch(Parameters& parameters);
  /// Adds the gradient of `loss`, times its weight, to the parameters, and frees what was recorded.
  /// Throws if called twice, if `loss` is no scalar, if this tape did not record it, or if an input or result
  /// of one of its ops has since been written to.
  void backward(const Tensor& loss);
  /// The gradient of the loss for a result of `watch`. Throws before `backward`, or for another tensor.
  Tensor gradient(const Tensor& watched) const;
  /// The steps that `backward` has yet to run, one a line: the op, the shape of its result, and the inputs
  /// that get a gradient.
  std::string str() const;

 private:
  friend class NoTape;
  std::unique_ptr<detail::TapeState> state_;
};

/// While one exists, its thread records nothing and has no dropout, as if there were no tape.
class NoTape {
 public:
  NoTape();

 private:
  Parameters none_;
  Tape tape_;
};

/// What an op's backward rule gets. Inputs are numbered as in the call to `record`.
/// The rule may call ops: they are not recorded.
class Backward {
 public:
  /// The gradient of the op's result.
  const Tensor& gradient() const { return gradient_; }
  /// False for a constant, frozen or absent input, whose gradient need not be computed.
  bool wants(int input) const;
  /// Adds to the gradient of an input, if it is wanted. Throws if the shape is not the input's.
  void add(int input, const Tensor& gradient);

 private:
  friend class Tape;
  friend detail::GradientSum& detail::gradient_sum(Backward& backward, int input);
  Backward(Tensor gradient, const detail::TapeStep& step) : gradient_(std::move(gradient)), step_(step) {}

  Tensor gradient_;
  const detail::TapeStep& step_;
};

/// Makes an op: compute `result` from `inputs`, then return `record("name", result, {inputs}, rule)`. `op`
/// must outlive the tape, as a literal does. A one-element result inherits its inputs' largest loss weight.
Tensor record(const char* op, Tensor result, const std::vector<Tensor>& inputs,
              std::function<void(Backward&)> rule);
/// Whether `record` would keep a rule for these inputs; if not, an op need save nothing for it.
bool is_recorded(const std::vector<Tensor>& inputs);
/// Fresh random numbers for one draw of training noise, a function of the seed, the tape's number and the
/// draw's. Nothing when dropout is off.
std::optional<Random> training_noise();

/// The same values, as a constant.
Tensor detach(const Tensor& x);

/// How many items a mean loss stands for: 1 unless a loss op or `with_loss_weight` said otherwise. The losses
/// of one step must all have been given a weight, or none. A term that is added to a loss of no items still
/// trains.
double loss_weight(const Tensor& loss);
/// Throws if `weight` is negative or not finite.
Tensor with_loss_weight(const Tensor& loss, double weight);

}  // namespace heed
