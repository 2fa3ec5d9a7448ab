#pragma once

#include <heed/tasks/detail/blueprint.hpp>
#include <heed/tasks/detail/lesson.hpp>
#include <memory>

namespace heed::tasks::detail {

/// The layers of a tagger or a classifier, from a batch to its logits. Training and prediction need no more
/// of them than this. A batch has a row for each token; or, for a BERT, for each piece.
class Network {
 public:
  Network() = default;
  virtual ~Network() = default;
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;

  /// → `[rows, labels]` for a tagger, `[examples, labels]` for a classifier
  virtual Tensor logits(const datasets::Batch& batch) const = 0;
  /// → `[rows, 4]`, for B, E, M and S. Absent unless it is a tagger whose tokeniser needs a segmenter.
  virtual Tensor segmentation_logits(const datasets::Batch& /*batch*/) const { return {}; }
  virtual Tensor loss(Parameters& parameters, const Lesson& lesson) const = 0;
  /// The pieces, attention and positions of an explanation, for a batch of one sequence.
  virtual Explanation look_inside(const datasets::Batch& batch) const = 0;
};

/// Creates the parameters of the blueprint's network.
std::unique_ptr<const Network> make_network(Parameters& parameters, const Blueprint& blueprint);
/// Loads them strictly, but for the parts of a published BERT that its task does not use.
void load_network(const Archive& checkpoint, Parameters& parameters);

}  // namespace heed::tasks::detail
