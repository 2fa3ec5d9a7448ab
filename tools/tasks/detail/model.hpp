#pragma once

#include <heed/tasks/detail/backbones/backbone.hpp>
#include <heed/tasks/detail/prediction/encoded_batches.hpp>
#include <heed/tasks/detail/training/batches.hpp>
#include <heed/tasks/detail/training/settings.hpp>

namespace heed::tasks::detail {

/// What every model with a backbone has. A task derives from it, and adds its heads. Training and loading
/// build it in the same way, from the description in a checkpoint.
class Model {
 public:
  Model(const Archive& description, const ParametersOptions& options, Level level)
      : parameters(options),
        backbone(make_backbone(description, parameters, level)),
        history(read_history(description)) {}

  virtual ~Model() = default;

  /// Loads the weights of a checkpoint strictly, but for the parts of a published model that have no use
  /// here.
  void load_weights(Archive checkpoint);

  /// The encoder's output for a batch.
  Tensor encode(const datasets::Batch& batch, Unit unit = Unit::words) const;
  /// The same in training, from embeddings that are moved in the direction that raises `loss(encoded)`.
  Tensor encode_with_noise(const TrainingBatch& batch, const std::function<Tensor(const Tensor&)>& loss);

  Parameters parameters;
  std::unique_ptr<const Backbone> backbone;
  History history;
  /// Only while a run scores its dev set.
  std::shared_ptr<EncodedBatches> encoded;
};

/// What `with_precision` has asked for.
struct ChosenPrecision {
  std::string name;

  Fields fields() { return {{"predicts_in", &name}}; }
};

/// A model that was trained in 16 bits predicts in them where that is faster. One of Heed 0.2 never does.
Precision precision_for_predicting(const Archive& checkpoint);

/// Throws, naming the file, unless it holds a sound model of this kind.
template <class TaskModel>
std::shared_ptr<TaskModel> load_model(const Archive& checkpoint) {
  return naming_source(checkpoint, [&] {
    auto model = std::make_shared<TaskModel>(
        checkpoint,
        ParametersOptions{.initialize = false, .precision = precision_for_predicting(checkpoint)});
    model->load_weights(checkpoint);
    return model;
  });
}

}  // namespace heed::tasks::detail
