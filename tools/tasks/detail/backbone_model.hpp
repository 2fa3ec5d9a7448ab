#pragma once

#include <heed/tasks/detail/backbones/backbone.hpp>
#include <heed/tasks/detail/task_model.hpp>
#include <heed/tasks/detail/training/batches.hpp>

namespace heed::tasks::detail {

/// A model with a backbone. A task derives from it, and adds its heads.
class BackboneModel : public TaskModel {
 public:
  BackboneModel(const Archive& description, const ParametersOptions& options, Level level)
      : TaskModel(description, options), backbone(make_backbone(description, parameters, level)) {}

  /// Loads the weights of a checkpoint strictly, but ignores a published model's unused heads.
  void load_weights(Archive checkpoint);

  /// See Backbone.
  Tensor row_vectors(const datasets::Batch& batch, Unit unit = Unit::words) const {
    return backbone->row_vectors(encode(batch, unit), batch);
  }
  Tensor text_vectors(const datasets::Batch& batch) const {
    return backbone->text_vectors(encode(batch, Unit::words), batch);
  }
  /// The encoder's output in training, with adversarial noise: the embeddings are moved in the direction that
  /// raises `loss(encoded)`.
  Tensor encode_with_noise(const TrainingBatch& batch, const std::function<Tensor(const Tensor&)>& loss);

  std::unique_ptr<const Backbone> backbone;

 private:
  Tensor encode(const datasets::Batch& batch, Unit unit) const;
};

}  // namespace heed::tasks::detail
