#include <cmath>
#include <heed/autograd/detail/op_support.hpp>
#include <heed/autograd/ops.hpp>
#include <heed/nn/sampling.hpp>

namespace heed::nn {

Ids sample(const Tensor& logits, Random& random, const SamplingOptions& options) {
  heed::detail::require_matrix("sample", "logits", logits);
  if (!(options.temperature >= 0 && std::isfinite(options.temperature) && options.top_k >= 0 &&
        options.top_p > 0 && options.top_p <= 1)) {
    throw Error(
        "sample: temperature ({}) and top_k ({}) must be 0 or more, and top_p ({}) above 0 and at most 1",
        options.temperature, options.top_k, options.top_p);
  }
  const Index most = options.temperature == 0 ? 1 : options.top_k;
  const Index kept = most > 0 ? std::min(most, logits.shape()[1]) : logits.shape()[1];
  const TopK best = topk(detach(logits), kept);
  std::vector<Id> tokens;
  std::vector<double> sums(kept);  // of the odds of the likeliest one, two, and so on
  for (Index row = 0; row < logits.shape()[0]; ++row) {
    const float* values = best.values.data() + (row * kept);
    if (kept == 0 || !std::isfinite(values[0]))
      throw Error("sample: row {} of the logits holds NaN or +inf, or forbids every token", row);
    sums[0] = 1;
    for (Index i = 1; i < kept; ++i)
      sums[i] = sums[i - 1] + std::exp((double{values[i]} - values[0]) / options.temperature);
    const double total = *std::ranges::lower_bound(sums, options.top_p * sums.back());
    tokens.push_back(best.positions[(row * kept) + (std::ranges::upper_bound(sums, random.uniform() * total) -
                                                    sums.begin())]);
  }
  return tokens;
}

}  // namespace heed::nn
