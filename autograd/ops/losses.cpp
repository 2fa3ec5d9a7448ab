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

/// The gradient of each item's loss. For a mean over `weight` items, that is one number.
Tensor item_gradients(const Backward& pass, Reduction reduction, double weight) {
  if (reduction == Reduction::none) return pass.gradient();
  return Tensor::scalar(weight > 0 ? static_cast<float>(pass.gradient().item() / weight) : 0);
}

/// The same where the items are rows, in a shape that broadcasts over them.
Tensor row_gradients(const Backward& pass, Reduction reduction, double weight) {
  const Tensor gradients = item_gradients(pass, reduction, weight);
  return reduction == Reduction::none ? reshape(gradients, {gradients.size(), 1}) : gradients;
}

/// Where each element is an item.
Tensor reduced(const Tensor& losses, Reduction reduction) {
  return reduction == Reduction::none ? losses
                                      : mean_loss(sum(losses).item(), static_cast<double>(losses.size()));
}

void check_cross_entropy(const Tensor& logits, const Ids& labels, const CrossEntropyOptions& options) {
  detail::require_matrix("cross_entropy", "logits", logits);
  const Shape& shape = logits.shape();
  const Index classes = logits.shape()[1];
  if (labels.size() != logits.shape()[0])
    throw Error("cross_entropy: logits {} do not fit {} labels", shape.str(), labels.size());
  detail::require_labels("cross_entropy", labels, logits.shape());
  const Tensor& weights = options.class_weights;
  if (weights.defined() && weights.shape() != Shape{classes}) {
    throw Error("cross_entropy: class weights {} do not fit logits {}", weights.shape().str(), shape.str());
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
  const Tensor result = options.reduction == Reduction::none
                            ? Tensor({labels.size()}, {losses.begin(), losses.end()})
                            : mean_loss(std::accumulate(losses.begin(), losses.end(), 0.0), weight);
  return record("cross_entropy", result, {logits},
                [gradient, weight, reduction = options.reduction](Backward& pass) {
                  pass.add(0, gradient * row_gradients(pass, reduction, weight));
                });
}

Tensor soft_cross_entropy(const Tensor& logits, const Tensor& targets, Reduction reduction) {
  detail::require_matrix("soft_cross_entropy", "logits", logits);
  require_same_shape("soft_cross_entropy", logits, targets);
  for (const float target : targets.values()) {
    if (!(target >= 0 && target <= 1))
      throw Error("soft_cross_entropy: a target of {} is not a probability", target);
  }
  const Tensor logs = log_softmax(detach(logits));
  const auto weight = static_cast<double>(logits.shape()[0]);
  const Tensor terms = where(targets, logs, 0) * detach(targets);  // a masked class may be −∞
  const Tensor result =
      reduction == Reduction::none ? -sum(terms, -1) : mean_loss(-sum(terms).item(), weight);
  return record("soft_cross_entropy", result, {logits, targets},
                [logs, targets, reduction, weight](Backward& pass) {
                  const Tensor scale = row_gradients(pass, reduction, weight);
                  if (pass.wants(0))
                    pass.add(0, ((exp(logs) * sum(targets, -1, KeepAxis::yes)) - targets) * scale);
                  if (pass.wants(1)) pass.add(1, logs * -scale);
                });
}

// −t·log σ(x) − (1 − t)·log(1 − σ(x)) is softplus(x) − t·x, which does not overflow.
Tensor binary_cross_entropy(const Tensor& logits, const Tensor& targets, Reduction reduction) {
  require_same_shape("binary_cross_entropy", logits, targets);
  for (const float target : targets.values()) {
    if (!(target >= 0 && target <= 1))
      throw Error("binary_cross_entropy: a target of {} is not from 0 to 1", target);
  }

  const Tensor losses = softplus(detach(logits)) - (detach(targets) * detach(logits));
  return record("binary_cross_entropy", reduced(losses, reduction), {logits, targets},
                [logits, targets, reduction](Backward& pass) {
                  const Tensor scale = item_gradients(pass, reduction, static_cast<double>(logits.size()));
                  if (pass.wants(0)) pass.add(0, (sigmoid(logits) - targets) * scale);
                  if (pass.wants(1)) pass.add(1, logits * -scale);
                });
}

Tensor squared_error(const Tensor& predictions, const Tensor& targets, Reduction reduction) {
  require_same_shape("squared_error", predictions, targets);
  const Tensor error = detach(predictions) - detach(targets);
  return record("squared_error", reduced(error * error, reduction), {predictions, targets},
                [error, reduction](Backward& pass) {
                  const Tensor scale = item_gradients(pass, reduction, static_cast<double>(error.size()));
                  if (pass.wants(0)) pass.add(0, error * (2 * scale));
                  if (pass.wants(1)) pass.add(1, error * (-2 * scale));
                });
}

}  // namespace heed
