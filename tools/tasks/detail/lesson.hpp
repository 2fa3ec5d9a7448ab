#pragma once

#include <heed/autograd/ops.hpp>
#include <heed/datasets/batches.hpp>
#include <optional>

namespace heed::tasks::detail {

/// What one training step learns from.
struct Lesson {
  datasets::Batch batch;
  CrossEntropyOptions scoring;                  // for `batch.labels`
  std::optional<datasets::Batch> segmentation;  // characters, labelled B, E, M or S
  float adversarial = 0;                        // the size of the noise at this point of the run

  Index tokens() const { return batch.tokens() + (segmentation ? segmentation->tokens() : 0); }
};

}  // namespace heed::tasks::detail
