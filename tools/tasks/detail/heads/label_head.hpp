#pragma once

#include <heed/nn/layers.hpp>
#include <heed/optim/across_ranks.hpp>
#include <heed/tasks/detail/heads/probabilities.hpp>
#include <heed/tasks/detail/training/batches.hpp>
#include <numeric>

namespace heed::tasks::detail {

/// One label for each text.
struct LabelHead {
  datasets::Vocabulary labels;
  nn::Linear logits;       // `[texts, width] → [texts, labels]`
  double temperature = 1;  // divides the logits; see calibration.hpp

  LabelHead(const Scope& scope, Index width, std::vector<std::string> names)
      : labels(std::move(names)), logits(scope, width, labels.size()) {
    if (labels.size() == 0) throw Error("it has no labels");
  }

  Tensor loss(const Tensor& text_vectors, const TrainingBatch& batch) const {
    return optim::across_ranks(cross_entropy(logits(text_vectors), batch.labels, batch.scoring));
  }

  /// Of each row guessing the label of its text. Where a text's vector is a maximum, few rows get a gradient
  /// from `loss`; this makes every one learn what it suggests.
  Tensor loss_of_rows(const Tensor& row_vectors, const TrainingBatch& batch) const {
    std::vector<Id> targets;
    for (Index i = 0; i < batch.labels.size(); ++i) {
      targets.insert(targets.end(), batch.example_lengths[i], batch.labels[i]);
    }
    const CrossEntropyOptions scoring{.class_weights = batch.scoring.class_weights};
    return optim::across_ranks(cross_entropy(logits(row_vectors), std::move(targets), scoring));
  }

  /// The `top` likeliest labels of one text, or all if there are fewer, best first.
  std::vector<Answer> likeliest(std::span<const float> of_text, Index top) const {
    const std::vector<double> shares = probabilities(of_text, temperature);
    std::vector<Id> order(shares.size());
    std::iota(order.begin(), order.end(), 0);
    const auto last = order.begin() + std::min(top, std::ssize(order));
    std::ranges::partial_sort(order, last, {}, [&](Id label) { return std::pair(-shares[label], label); });
    std::vector<Answer> answers;
    for (auto label = order.begin(); label != last; ++label) answers.push_back({*label, shares[*label]});
    return answers;
  }
};

}  // namespace heed::tasks::detail
