#include <algorithm>
#include <cmath>
#include <heed/core/error.hpp>
#include <heed/nn/layers.hpp>

namespace heed::nn {
namespace {

Index hidden_width(const FeedForwardOptions& options) {
  return options.hidden == 0 ? 4 * options.width : options.hidden;
}

}  // namespace

Linear::Linear(const Scope& scope, Index in, Index out, Bias with_bias)
    : Linear(scope,
             scope.parameter("weight", {out, in},
                             init::uniform(1 / std::sqrt(static_cast<float>(std::max<Index>(in, 1))))),
             with_bias) {}

Linear::Linear(const Scope& scope, Tensor tied_weight, Bias with_bias) : weight(std::move(tied_weight)) {
  if (weight.rank() != 2)
    throw Error("Linear {}: weight {} must have two axes", scope.path(), weight.shape().str());
  if (with_bias == Bias::yes) bias = scope.parameter("bias", {weight.shape()[0]}, init::constant(0));
}

Tensor Linear::operator()(const Tensor& x, const LinearOptions& options) const {
  return linear(x, weight, bias, options);
}

Embedding::Embedding(const Scope& scope, Index rows, Index width, const Initializer& initializer)
    : weight(scope.parameter("weight", {rows, width}, initializer)) {}

Tensor Embedding::operator()(const Ids& ids) const {
  return embedding(weight, ids);
}

Tensor Embedding::operator()(const Ids& ids, const Lengths& bags) const {
  return embedding_bag(weight, ids, bags);
}

LayerNorm::LayerNorm(const Scope& scope, Index width, float epsilon, Linear::Bias with_bias)
    : weight(scope.parameter("weight", {width}, init::constant(1))),
      bias(with_bias == Linear::Bias::yes ? scope.parameter("bias", {width}, init::constant(0)) : Tensor()),
      epsilon_(epsilon) {
  scope.setting("epsilon", epsilon);
  if (with_bias == Linear::Bias::no) scope.setting("rms_norm", false);  // a bias tells them apart already
}

Tensor LayerNorm::operator()(const Tensor& x) const {
  if (!weight.defined()) return x;
  if (!centres_) return rms_norm(x, weight, epsilon_);
  return layer_norm(x, weight, bias.defined() ? bias : Tensor::zeros(weight.shape()), epsilon_);
}

RmsNorm::RmsNorm(const Scope& scope, Index width, float epsilon)
    : LayerNorm(scope, width, epsilon, Linear::Bias::no) {
  centres_ = false;
  scope.setting("rms_norm", true);
}

FeedForward::FeedForward(const Scope& scope, const FeedForwardOptions& options)
    : expand(scope / "expand", options.width, hidden_width(options), Linear::Bias{options.bias}),
      contract(scope / "contract", hidden_width(options), options.width, Linear::Bias{options.bias}),
      dropout(options.dropout),
      activation_(options.activation) {
  scope.setting("activation", detail::activation_names.at(static_cast<std::size_t>(activation_)));
  if (options.gated)
    gate.emplace(scope / "gate", options.width, hidden_width(options), Linear::Bias{options.bias});
}

Tensor FeedForward::operator()(const Tensor& x, const Tensor& residual) const {
  const Tensor hidden = (gate ? *gate : expand)(x, {.activation = activation_});
  return contract(gate ? hidden * expand(x) : hidden, {.dropout = dropout, .residual = residual});
}

}  // namespace heed::nn
