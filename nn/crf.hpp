#pragma once

#include <heed/nn/layers.hpp>

namespace heed::nn {

/// A linear-chain conditional random field (Lafferty et al., 2001). A sequence of tags scores the sum of its
/// tokens' `scores`, which are `[tokens, tags]`, and of its transitions.
struct Crf {
  /// `[tags + 1, tags + 1]`, from the row's tag to the column's. The last row is a sequence's start, and the
  /// last column its end. −∞ forbids a transition, and so does anything below −700.
  Tensor transitions;

  Crf(const Scope& scope, Index tags);
  /// With transitions of your own, such as learned ones plus a mask.
  explicit Crf(Tensor given) : transitions(std::move(given)) {}

  /// −log of the probability of `tags`, over the number of labelled tokens, which is the loss weight. A token
  /// labelled `no_label` may have any tag. Throws if a sequence's tags are forbidden.
  Tensor loss(const Tensor& scores, const Ids& tags, const Lengths& lengths) const;
  /// The tags of the best sequences.
  Ids decode(const Tensor& scores, const Lengths& lengths) const;
  /// The probability of each tag at each token, over all sequences: `[tokens, tags]`. They have no gradient,
  /// so `backward` throws if the loss depends on them.
  Tensor marginals(const Tensor& scores, const Lengths& lengths) const;
};

}  // namespace heed::nn
