#pragma once

#include <heed/autograd/parameters.hpp>
#include <heed/core/lengths.hpp>

namespace heed::nn {

/// Adds a learned vector for each token's place in its sequence: `[tokens, width] → [tokens, width]`
struct LearnedPositions {
  Tensor weight;  // [max_length, width]

  LearnedPositions(const Scope& scope, Index max_length, Index width,
                   const Initializer& initializer = init::normal(0.02F));

  /// Each sequence starts at `first_position`, like the length of a cache. Throws, naming both lengths, if
  /// one then ends past `max_length`.
  Tensor operator()(const Tensor& x, const Lengths& lengths, Index first_position = 0) const;
};

/// Adds fixed waves, for sequences of any length: `[tokens, width] → [tokens, width]`
struct SinusoidalPositions {
  float scale = 1;

  /// `[length, width]`: at place p, columns 2i and 2i + 1 are scale times the sine and cosine of
  /// p / 10000^(2i/width).
  Tensor table(Index length, Index width) const;
  Tensor operator()(const Tensor& x, const Lengths& lengths, Index first_position = 0) const;
};

}  // namespace heed::nn
