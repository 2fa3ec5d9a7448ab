#include <heed/autograd/detail/op_support.hpp>
#include <heed/nn/convolution.hpp>
#include <heed/nn/detail/nearby_rows.hpp>

namespace heed::nn {
namespace {

std::vector<Index> window_of(const Conv1dOptions& options) {
  if (std::min(options.kernel, options.dilation) < 1 || std::max(options.kernel, options.dilation) > 65'536) {
    throw Error("Conv1d: the kernel ({}) and the dilation ({}) must be from 1 to 65,536", options.kernel,
                options.dilation);
  }
  const Index span = (options.kernel - 1) * options.dilation;
  std::vector<Index> distances(options.kernel);
  for (Index i = 0; i < options.kernel; ++i)
    distances[i] = (i * options.dilation) - (options.causal ? span : span / 2);
  return distances;
}

}  // namespace

Conv1d::Conv1d(const Scope& scope, Index in, Index out, const Conv1dOptions& options)
    : distances_(window_of(options)) {
  mix = Linear(scope, options.kernel * in, out);  // after the sizes are checked
  scope.setting("kernel", options.kernel);
  scope.setting("dilation", options.dilation);
  scope.setting("causal", options.causal);
}

Tensor Conv1d::operator()(const Tensor& x, const Lengths& lengths, const LinearOptions& options) const {
  const Index in = mix.weight.shape()[1] / std::ssize(distances_);
  heed::detail::refuse_padded_batch("Conv1d", x);
  if (x.shape() != Shape{lengths.total(), in}) {
    throw Error("Conv1d: input {} does not fit {} tokens of width {}{}", x.shape().str(), lengths.total(), in,
                heed::detail::in_layer(mix.weight));
  }
  return mix(detail::nearby_rows(x, lengths, distances_), options);
}

}  // namespace heed::nn
