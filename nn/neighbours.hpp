#pragma once

#include <heed/nn/layers.hpp>

namespace heed::nn {

/// Adds to each token a learned map of the tokens just before and after it: `[tokens, width] → [tokens,
/// width]`. Put before an encoder, it frees the heads for what lies further off. Past a sequence's ends there
/// are zeros.
struct Neighbours {
  Linear mix;  // [width, 2·width]: the token before, then the one after

  Neighbours(const Scope& scope, Index width);

  Tensor operator()(const Tensor& x, const Lengths& lengths) const;
};

}  // namespace heed::nn
