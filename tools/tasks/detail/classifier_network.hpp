#pragma once

#include <heed/tasks/detail/lesson.hpp>
#include <heed/tasks/detail/text_encoder.hpp>

namespace heed::tasks::detail {

struct ClassifierNetwork {
  TextEncoder encoder;
  nn::Linear head;

  ClassifierNetwork(const Scope& scope, const Blueprint& blueprint)
      : encoder(scope, blueprint),
        head(scope / "head", blueprint.recipe.width, blueprint.lexicon.labels.size()) {}

  /// → `[examples, labels]`. The windows of a long text are pooled together.
  Tensor operator()(const datasets::Batch& batch) const {
    return head(pool(encoder(batch), batch.example_lengths));
  }

  Tensor loss(const Lesson& lesson) const {
    return cross_entropy((*this)(lesson.batch), lesson.batch.labels, lesson.scoring);
  }
};

}  // namespace heed::tasks::detail
