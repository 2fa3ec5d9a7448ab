#pragma once

#include <heed/nn/layers.hpp>

namespace heed::nn {

/// Adds to each token a learned map of the tokens just before and after it; past a sequence's ends there
/// are zeros. Put before an encoder, it frees the heads for what lies further off.
/// `[tokens, width] → [tokens, width]`
struct Neighbours {
  Linear mix;  // [width, 2·width]: the token before, then the one after

  Neighbours(const Scope& scope, Index width);

  Tensor operator()(const Tensor& x, const Lengths& lengths) const;
};

}  // namespace heed::nn
