#include <algorithm>
#include <cmath>
#include <heed/autograd/tape.hpp>
#include <heed/tasks/detail/heads/probabilities.hpp>
#include <heed/tasks/detail/training/soft_targets.hpp>

namespace heed::tasks::detail {

std::span<float> SoftTargets::add(std::span<const float> logits, std::span<const Id> ids, float of_the_rest) {
  logits_.insert(logits_.end(), labels_, of_the_rest);
  const std::span<float> row = std::span(logits_).last(labels_);
  for (std::size_t i = 0; i < ids.size(); ++i) row[ids[i]] = logits[i];
  return row;
}

Tensor SoftTargets::loss(const Head& head, const Tensor& logits, const Head::Targets& targets,
                         const Ids& rows, const CrossEntropyOptions& scoring) const {
  if (Tensor own = head.loss(logits, targets); own.defined()) {
    if (scoring.class_weights.defined())
      throw Error("class weights do not apply to a head with a loss of its own");
    return own;
  }
  const Ids& labels = targets.labels;
  if (logits_.empty()) return cross_entropy(logits, labels, scoring);
  Tensor wanted = Tensor::zeros(logits.shape());
  Tensor left_out = Tensor::zeros(logits.shape());  // of the softmax, so that such a label gets no gradient
  float* row = wanted.mutable_data();
  float* mask = left_out.mutable_data();
  float weight = 0;
  for (Index i = 0; i < labels.size(); ++i) {
    const Id target = labels[i];
    if (rows[i] != no_label) {
      std::ranges::copy((*this)[rows[i]], row);
      for (Id label = 0; label < labels_; ++label) {
        if (std::isnan(row[label])) std::tie(row[label], mask[label]) = std::pair(ruled_out, -1e4F);
      }
      std::ranges::copy(probabilities({row, row + labels_}), row);
      weight += 1;
    } else if (target != no_label) {
      const float own = scoring.class_weights.defined() ? scoring.class_weights.data()[target] : 1;
      std::fill_n(row, labels_, own * scoring.smoothing / static_cast<float>(labels_));
      row[target] += own * (1 - scoring.smoothing);
      weight += own;
    }
    row += labels_;
    mask += labels_;
  }
  return with_loss_weight(sum(wanted * log_softmax(logits + left_out)) / (weight > 0 ? -weight : -1), weight);
}

}  // namespace heed::tasks::detail
