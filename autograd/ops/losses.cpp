#include <cmath>
#include <heed/autograd/detail/op_support.hpp>
#include <heed/autograd/ops.hpp>
#include <heed/core/kernels/rows.hpp>
#include <heed/core/kernels/updates.hpp>
#include <numeric>

namespace heed {
namespace {

Tensor mean_loss(double total, double weight) {
  return with_loss_weight(Tensor::scalar(weight > 0 ? static_cast<float>(total / weight) : 0), weight);
}

/// What the gradient of a summed loss is multiplied by to give that of its mean.
float mean_scale(const Backward& pass, double weight) {
  return weight > 0 ? static_cast<float>(pass.gradient().item() / weight) : 0;
}

void check_cross_entropy(const Tensor& logits, const Ids& labels, const CrossEntropyOptions& options) {
  detail::require_matrix("cross_entropy", "logits", logits);
  const std::string shape = logits.shape().str();
  const Index classes = logits.shape()[1];
  if (labels.size() != logits.shape()[0])
    throw Error("cross_entropy: logits {} do not fit {} labels", shape, labels.size());
  detail::require_labels("cross_entropy", labels, logits.shape());
  const Tensor& weights = options.class_weights;
  if (weights.defined() && weights.shape() != Shape{classes}) {
    throw Error("cross_entropy: class weights {} do not fit logits {}", weights.shape().str(), shape);
  }
  if (!std::ranges::all_of(weights.values(),
                           [](float weight) { return std::isfinite(weight) && weight >= 0; })) {
    throw Error("cross_entropy: class weights must be finite and at least 0");
  }
  if (!(options.smoothing >= 0 && options.smoothing <= 1)) {
    throw Error("cross_entropy: smoothing must be from 0 to 1, not {}", options.smoothing);
  }
}

void require_same_shape(const char* op, const Tensor& predictions, const Tensor& targets) {
  detail::require_present(op, {&predictions, &targets});
  if (predictions.shape() != targets.shape()) {
    throw Error("{}: predictions {} do not fit targets {}", op, predictions.shape().str(),
                targets.shape().str());
  }
}

}  // namespace

// An item's target t is `smoothed`·weight[c] for each class c, plus (1 − smoothing)·weight[label] for its
// label. Its loss is Σt · log Σe^x − t·x, with the gradient Σt · softmax(x) − t.
Tensor cross_entropy(const Tensor& logits, const Ids& labels, const CrossEntropyOptions& options) {
  check_cross_entropy(logits, labels, options);
  const Index classes = logits.shape()[1];
  const Tensor class_weights =
      options.class_weights.defined() ? options.class_weights : Tensor::full({classes}, 1);
  const float* weights = class_weights.data();
  const float smoothed = options.smoothing / static_cast<float>(std::max<Index>(classes, 1));
  const float smoothed_total = smoothed * kernels::sum(weights, classes);

  Tensor gradient = Tensor::empty(logits.shape());
  float* out = gradient.mutable_data();
  std::vector<double> losses(labels.size());
  detail::for_each_row(labels.size(), 8 * classes, [&](Index item) {
    const float* x = logits.data() + (item * classes);
    float* dx = out + (item * classes);
    const Id label = labels[item];
    if (label == no_label) {
      std::fill_n(dx, classes, 0.0F);
      return;
    }
    const double normaliser = kernels::softmax(x, dx, classes);
    const float own = (1 - options.smoothing) * weights[label];
    losses[item] = own * (normaliser - x[label]);
    if (smoothed > 0)
      losses[item] += (smoothed_total * normaliser) - (smoothed * kernels::dot(weights, x, classes));
    kernels::scale_add(-smoothed, weights, own + smoothed_total, dx, classes);
    dx[label] -= own;
  });

  double weight = 0;
  for (const Id label : labels) weight += label == no_label ? 0 : weights[label];
  return record("cross_entropy", mean_loss(std::accumulate(losses.begin(), losses.end(), 0.0), weight),
                {logits},
                [gradient, weight](Backward& pass) { pass.add(0, gradient * mean_scale(pass, weight)); });
}

Tensor soft_cross_entropy(const Tensor& logits, const Tensor& targets) {
  detail::require_matrix("soft_cross_entropy", "logits", logits);
  require_same_shape("soft_cross_entropy", logits, targets);
  for (const float target : targets.values()) {
    if (!(target >= 0 && target <= 1))
      throw Error("soft_cross_entropy: a target of {} is not a probability", target);
  }
  const Tensor logs = log_softmax(detach(logits));
  const auto weight = static_cast<double>(logits.shape()[0]);
  const float total = -sum(where(targets, logs, 0) * detach(targets)).item();  // a masked class may be −∞
  return record("soft_cross_entropy", mean_loss(total, weight), {logits, targets}, [=](Backward& pass) {
    if (pass.wants(0))
      pass.add(0, ((exp(logs) * sum(targets, -1, KeepAxis::yes)) - targets) * mean_scale(pass, weight));
    if (pass.wants(1)) pass.add(1, logs * -mean_scale(pass, weight));
  });
}

// −t·log σ(x) − (1 − t)·log(1 − σ(x)) is softplus(x) − t·x, which does not overflow.
Tensor binary_cross_entropy(const Tensor& logits, const Tensor& targets) {
  require_same_shape("binary_cross_entropy", logits, targets);
  for (const float target : targets.values()) {
    if (!(target >= 0 && target <= 1))
      throw Error("binary_cross_entropy: a target of {} is not from 0 to 1", target);
  }

  const auto weight = static_cast<double>(logits.size());
  const float total = sum(softplus(detach(logits)) - (detach(targets) * detach(logits))).item();
  return record("binary_cross_entropy", mean_loss(total, weight), {logits, targets}, [=](Backward& pass) {
    if (pass.wants(0)) pass.add(0, (sigmoid(logits) - targets) * mean_scale(pass, weight));
    if (pass.wants(1)) pass.add(1, logits * -mean_scale(pass, weight));
  });
}

Tensor squared_error(const Tensor& predictions, const Tensor& targets) {
  require_same_shape("squared_error", predictions, targets);
  const Tensor error = detach(predictions) - detach(targets);
  const auto weight = static_cast<double>(error.size());
  return record("squared_error", mean_loss(sum(error * error).item(), weight), {predictions, targets},
                [=](Backward& pass) {
                  if (pass.wants(0)) pass.add(0, error * (2 * mean_scale(pass, weight)));
                  if (pass.wants(1)) pass.add(1, error * (-2 * mean_scale(pass, weight)));
                });
}

}  // namespace heed
