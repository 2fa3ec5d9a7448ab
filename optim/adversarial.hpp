#pragma once

#include <functional>
#include <heed/autograd/parameters.hpp>
#include <heed/core/lengths.hpp>

namespace heed::optim {

/// `x` `[tokens, width]`, with each sequence perturbed by `size` times its own norm in the direction that
/// raises `loss` fastest. Training on it instead of the embeddings `x` keeps a model from relying on a few
/// inputs. The perturbation is a constant to the caller's tape. Unless `size` is 0, it costs a pass without
/// dropout or weight gradients. Throws if `size` is negative, or the lengths do not fit `x`.
Tensor adversarial(Parameters& parameters, const Tensor& x, const Lengths& lengths, float size,
                   const std::function<Tensor(const Tensor& x)>& loss);

}  // namespace heed::optim
