#pragma once

#include <heed/optim/across_ranks.hpp>
#include <heed/optim/adversarial.hpp>
#include <heed/tasks/detail/network.hpp>
#include <heed/tasks/detail/text_encoder.hpp>

namespace heed::tasks::detail {

/// Finds the words of unspaced text, with the encoder that tags them.
struct Segmenter {
  Tensor marker;  // [width], added to each character to tell the encoder which job it is doing
  nn::Linear head;

  Segmenter(const Scope& scope, Index width)
      : marker(scope.parameter("marker", {width}, init::normal(0.02F))), head(scope / "head", width, 4) {}

  /// → `[rows, 4]`
  Tensor operator()(const TextEncoder& encoder, const datasets::Batch& batch) const {
    return head(encoder.encode(encoder.embed(batch) + marker, batch.lengths));
  }
};

struct TaggerNetwork final : Network {
  Recipe recipe;
  TextEncoder encoder;
  nn::Linear head;
  std::optional<nn::Linear> fine_head;  // only there to teach the encoder more
  std::optional<Segmenter> segmenter;

  TaggerNetwork(const Scope& scope, const Blueprint& blueprint)
      : recipe(blueprint.recipe),
        encoder(scope, blueprint),
        head(scope / "head", recipe.width, blueprint.lexicon.labels.size()) {
    if (!blueprint.fine_labels.empty()) {
      fine_head.emplace(scope / "fine_head", recipe.width, std::ssize(blueprint.fine_labels));
    }
    if (blueprint.lexicon.tokenizer.needs_segmenter()) segmenter.emplace(scope / "segmenter", recipe.width);
  }

  Tensor logits(const datasets::Batch& batch) const override { return head(encoder(batch)); }

  Tensor segmentation_logits(const datasets::Batch& batch) const override {
    return segmenter ? (*segmenter)(encoder, batch) : Tensor();
  }

  Explanation look_inside(const datasets::Batch& batch) const override { return encoder.look_inside(batch); }

  Tensor loss(Parameters& parameters, const Lesson& lesson) const override {
    const datasets::Batch& batch = lesson.batch;
    const CrossEntropyOptions smoothed{.smoothing = recipe.smoothing};
    const auto plain_loss = [&](const Tensor& embedded) {
      return cross_entropy(head(encoder.encode(embedded, batch.lengths)), batch.labels);
    };
    const Tensor noisy =
        optim::adversarial(parameters, encoder.embed(batch), batch.lengths, lesson.adversarial, plain_loss);
    const Tensor x = encoder.encode(noisy, batch.lengths);
    Tensor total = optim::across_ranks(cross_entropy(head(x), batch.labels, lesson.scoring));
    if (fine_head) {
      const Tensor of_fine_tags = cross_entropy((*fine_head)(x), batch.fine_labels, smoothed);
      total = total + recipe.fine_weight * optim::across_ranks(of_fine_tags);
    }
    if (lesson.segmentation) {
      const datasets::Batch& units = *lesson.segmentation;
      const Tensor of_units = cross_entropy(segmentation_logits(units), units.labels, smoothed);
      total = total + recipe.segment_weight * optim::across_ranks(of_units);
    }
    return total;
  }
};

}  // namespace heed::tasks::detail
