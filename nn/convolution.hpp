#pragma once

#include <heed/nn/layers.hpp>
#include <vector>

namespace heed::nn {

struct Conv1dOptions {
  Index kernel = 3;
  Index dilation = 1;
  /// The window ends at the token. Otherwise it lies around it, and an even one reaches further ahead.
  bool causal = false;
};

/// A linear map of the window at each token; past a sequence's ends there are zeros.
/// `[tokens, in] → [tokens, out]`
struct Conv1d {
  Linear mix;  // [out, kernel·in], the places in order

  /// Throws unless the kernel and the dilation are from 1 to 65,536.
  Conv1d(const Scope& scope, Index in, Index out, const Conv1dOptions& options = {});

  Tensor operator()(const Tensor& x, const Lengths& lengths, const LinearOptions& options = {}) const;

 private:
  std::vector<Index> distances_;  // from the token to each place of its window
};

}  // namespace heed::nn
