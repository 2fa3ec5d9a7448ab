#pragma once

#include <heed/nn/layers.hpp>

namespace heed::nn {

struct LstmOptions {
  /// Also reads each sequence from its end. Those states follow the others in each row.
  bool bidirectional = false;
};

/// One layer of long short-term memory (Hochreiter and Schmidhuber, 1997), whose state starts at zero in each
/// sequence: `[tokens, in] → [tokens, directions·hidden]`
struct Lstm {
  Linear input;      // [directions·4·hidden, in]. As in PyTorch: the input, forget, cell and output gates
  Tensor recurrent;  // [directions·4·hidden, hidden]

  /// Throws unless `hidden` is positive.
  Lstm(const Scope& scope, Index in, Index hidden, const LstmOptions& options = {});

  Tensor operator()(const Tensor& x, const Lengths& lengths) const;
};

}  // namespace heed::nn
