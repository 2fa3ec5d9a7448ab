#pragma once

#include <functional>
#include <heed/core/ids.hpp>
#include <heed/core/lengths.hpp>
#include <heed/core/tensor.hpp>
#include <vector>

namespace heed::nn {

/// Gives the logits of the next token, `[hypotheses, vocabulary]`. Hypothesis i is number `parents[i]` of the
/// call before, followed by `tokens[i]`; in the first call the parents are the numbers of the outputs. So a
/// step can begin with `cache.select(parents)`. A logit of −∞ forbids a token.
using SearchStep = std::function<Tensor(const Ids& parents, const Ids& tokens)>;

struct SearchOptions {
  Id start = 1;  // the token that the first step gets
  Id end = 2;    // the token that ends an output
  int beam = 5;  // 1 is greedy search
  /// A hypothesis scores its log-probability divided by its length, end included, to this power. At 0 short
  /// outputs are favoured, as every further token costs probability.
  float length_penalty = 1;
};

struct Hypothesis {
  std::vector<Id> tokens;  // without the start and the end
  double score = 0;
  bool ended = false;  // false if the limit stopped it
};

/// The best hypothesis for each of several outputs, searched side by side. Output i has at most `limits[i]`
/// tokens, the end included. A hypothesis that ends keeps its place in the beam, and beats any that the limit
/// stops. Throws if an option is out of range, or the logits are misshapen, NaN or all forbidden.
std::vector<Hypothesis> beam_search(const SearchStep& step, const Lengths& limits,
                                    const SearchOptions& options = {});

}  // namespace heed::nn
