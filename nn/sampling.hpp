#pragma once

#include <heed/core/ids.hpp>
#include <heed/core/random.hpp>

namespace heed::nn {

/// They apply in this order.
struct SamplingOptions {
  float temperature = 1;  // divides the logits; 0 always takes the likeliest
  Index top_k = 0;        // if positive, only so many of the likeliest are kept
  float top_p = 1;        // only the likeliest are kept, as few as have this share of the probability
};

/// Draws a token for each row of logits, `[rows, vocabulary]`. A logit of −∞ forbids a token. Throws if an
/// option is out of range, or a row holds NaN or forbids all.
Ids sample(const Tensor& logits, Random& random, const SamplingOptions& options = {});

}  // namespace heed::nn
