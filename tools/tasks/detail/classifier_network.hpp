#pragma once

#include <heed/autograd/tape.hpp>
#include <heed/optim/across_ranks.hpp>
#include <heed/optim/adversarial.hpp>
#include <heed/tasks/detail/network.hpp>
#include <heed/tasks/detail/text_encoder.hpp>

namespace heed::tasks::detail {

struct ClassifierNetwork final : Network {
  float token_weight;
  TextEncoder encoder;
  nn::Linear head;

  ClassifierNetwork(const Scope& scope, const Blueprint& blueprint)
      : token_weight(blueprint.recipe.token_weight),
        encoder(scope, blueprint),
        head(scope / "head", blueprint.recipe.width, blueprint.lexicon.labels.size()) {}

  Tensor logits(const datasets::Batch& batch) const override { return logits(encoder(batch), batch); }

  /// From the maxima of each window. The windows of a long text count by their lengths.
  Tensor logits(const Tensor& encoded, const datasets::Batch& batch) const {
    const Tensor windows = pool(encoded, batch.lengths, Pooling::max);
    return head(pool(spread(windows, batch.lengths), batch.example_lengths));
  }

  Explanation look_inside(const datasets::Batch& batch) const override { return encoder.look_inside(batch); }

  Tensor loss(Parameters& parameters, const Lesson& lesson) const override {
    const datasets::Batch& batch = lesson.batch;
    const auto plain_loss = [&](const Tensor& embedded) {
      return cross_entropy(logits(encoder.encode(embedded, batch.lengths), batch), batch.labels);
    };
    const Tensor noisy =
        optim::adversarial(parameters, encoder.embed(batch), batch.lengths, lesson.adversarial, plain_loss);
    const Tensor x = encoder.encode(noisy, batch.lengths);
    const Tensor of_texts =
        optim::across_ranks(cross_entropy(logits(x, batch), batch.labels, lesson.scoring));

    // Only the maxima get a gradient from the text's loss. This one makes every token learn what it suggests.
    std::vector<Id> labels;
    for (Index i = 0; i < batch.labels.size(); ++i)
      labels.insert(labels.end(), batch.example_lengths[i], batch.labels[i]);
    const Tensor of_tokens = optim::across_ranks(
        cross_entropy(head(x), std::move(labels), {.class_weights = lesson.scoring.class_weights}));
    return with_loss_weight(of_texts + (token_weight * of_tokens), loss_weight(of_texts));
  }
};

}  // namespace heed::tasks::detail
