#pragma once

#include <concepts>
#include <functional>
#include <heed/nn/block.hpp>
#include <memory>

namespace heed::tasks {

namespace detail {

/// A module with its type erased.
struct ErasedModule {
  std::function<Tensor(const Tensor&, const Lengths&)> forward;
  std::function<std::vector<nn::AttentionWeights>(const Tensor&, const Lengths&)> weights{};
};

template <class Module>
ErasedModule erased(Module own) {
  const auto module = std::make_shared<const Module>(std::move(own));
  ErasedModule result{[module](const Tensor& x, const Lengths& lengths) { return (*module)(x, lengths); }};
  if constexpr (requires { module->weights(Tensor(), Lengths()); }) {
    // This accepts the weights of one layer, or a list of layers.
    result.weights = [module](const Tensor& x, const Lengths& lengths) {
      return std::vector<nn::AttentionWeights>{module->weights(x, lengths)};
    };
  } else {
    static_assert(!requires { own.weights(Tensor(), Lengths()); }, "a backbone's weights() must be const");
  }
  return result;
}

void register_backbone(const std::string& name,
                       const std::function<ErasedModule(const Scope&, const nn::EncoderOptions&)>& make);

}  // namespace detail

/// Lets `TrainOptions::backbone` name a module of yours, and lets the checkpoints that hold it load. Throws
/// if the name is empty or taken.
///
/// `make(scope, options)` returns the module, which is called as `module(x, lengths)`:
/// `[tokens, width] → [tokens, width]`. `x` has Heed's embeddings of the words and of their positions. The
/// options hold the task's sizes and dropout, or those of the TrainOptions; only the width is binding.
/// Several threads may call the module at once.
///
/// The attention page shows its `weights(x, lengths)`, if it has those as nn::Encoder does.
template <std::invocable<const Scope&, const nn::EncoderOptions&> Make>
void register_backbone(const std::string& name, Make make) {
  detail::register_backbone(name, [make](const Scope& scope, const nn::EncoderOptions& options) {
    return detail::erased(make(scope, options));
  });
}

/// The same for a module whose constructor is `Module(scope, options)`.
template <std::constructible_from<const Scope&, const nn::EncoderOptions&> Module>
void register_backbone(const std::string& name) {
  register_backbone(
      name, [](const Scope& scope, const nn::EncoderOptions& options) { return Module(scope, options); });
}

}  // namespace heed::tasks
