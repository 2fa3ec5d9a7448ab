#include <heed/tasks/detail/heads/output_head.hpp>
#include <heed/tasks/detail/registry.hpp>

namespace heed::tasks {
namespace {

auto& registered_heads() {
  static detail::Registry<std::function<std::unique_ptr<Head>(const Scope&, Index, Index)>> all("head");
  return all;
}

Lengths or_single_rows(const Lengths& lengths, const Tensor& rows) {
  return lengths.size() > 0 ? lengths : Lengths(std::vector<Index>(rows.shape()[0], 1));
}

Tensor as_tensor(std::span<const double> values) {
  return {{std::ssize(values)}, {values.begin(), values.end()}};
}

}  // namespace

void register_head(
    const std::string& name,
    const std::function<std::unique_ptr<Head>(const Scope&, Index width, Index outputs)>& make) {
  registered_heads().add(name, make);
}

namespace detail {

OutputHead::OutputHead(Parameters& parameters, std::string_view scope, Index width, Index outputs,
                       HeadConfig config)
    : config_(std::move(config)), outputs_(outputs) {
  if (outputs == 0) throw Error("it has no labels");
  if (config_.name.empty()) {
    linear = nn::Linear(parameters.root() / scope, width, outputs);
    return;
  }
  own_ = registered_heads().at(config_.name)(parameters.root() / "own_head", width, outputs);
  if (own_ == nullptr) throw Error("the head '{}' was made as a null pointer", config_.name);
  config_.scales.resize(outputs, 1);
  config_.offsets.resize(outputs, 0);
}

Tensor OutputHead::own_logits(const Tensor& vectors, const Lengths& lengths) const {
  Tensor result = own_->logits(vectors, or_single_rows(lengths, vectors));
  if (const Shape wanted{vectors.shape()[0], outputs_}; !result.defined() || result.shape() != wanted)
    throw Error("the head '{}' gives logits {}, not {}", config_.name, result.shape().str(), wanted.str());
  return result;
}

Tensor OutputHead::calibrated(const Tensor& logits) const {
  return (logits * as_tensor(config_.scales)) + as_tensor(config_.offsets);
}

Tensor OutputHead::logits(const Tensor& vectors, const Lengths& lengths) const {
  return own_ ? calibrated(own_logits(vectors, lengths)) : linear(vectors);
}

Tensor OutputHead::loss(const Tensor& logits, const Targets& targets) const {
  if (!own_) return {};
  Tensor result =
      own_->loss(logits, {targets.labels, targets.values, or_single_rows(targets.lengths, logits)});
  if (result.defined() && result.size() != 1)
    throw Error("the head '{}' gives a loss {}, not its mean", config_.name, result.shape().str());
  return result;
}

Tensor OutputHead::predict(const Tensor& vectors, const Lengths& lengths) const {
  if (!own_) return linear(vectors);
  const Tensor raw = own_logits(vectors, lengths);
  const Tensor decoded = own_->decode(raw, or_single_rows(lengths, vectors));
  if (!decoded.defined() || decoded.shape() != raw.shape())
    throw Error("the head '{}' decodes logits {} to {}", config_.name, raw.shape().str(),
                decoded.shape().str());
  return calibrated(clamp(decoded, -1e4F, 1e4F));  // the logarithm of a probability may be −∞
}

void OutputHead::store_calibration(std::span<const double> scales, std::span<const double> offsets,
                                   Archive& checkpoint) const {
  if (!own_) {
    checkpoint.set("parameters/head/weight", linear.weight * reshape(as_tensor(scales), {outputs_, 1}));
    checkpoint.set("parameters/head/bias", (linear.bias * as_tensor(scales)) + as_tensor(offsets));
    return;
  }
  HeadConfig config = config_;
  for (Index i = 0; i < outputs_; ++i) {
    config.scales[i] *= scales[i];
    config.offsets[i] = (config.offsets[i] * scales[i]) + offsets[i];
  }
  store(config.fields(), checkpoint);
}

}  // namespace detail

}  // namespace heed::tasks
