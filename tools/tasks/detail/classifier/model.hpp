#pragma once

#include <heed/tasks/detail/classifier/linear_model.hpp>
#include <heed/tasks/detail/heads/label_head.hpp>
#include <heed/tasks/detail/model.hpp>
#include <heed/tasks/detail/prediction/scorer.hpp>
#include <heed/tasks/detail/prediction/windows.hpp>

namespace heed::tasks::detail {

/// A backbone under a LabelHead, and perhaps a linear model whose scores are added to the head's logits.
class ClassifierModel : public Model {
 public:
  /// Gets a text's place, the head's logits, and the linear model's scores or nothing.
  using VisitParts =
      std::function<void(std::size_t text, std::span<float> logits, std::span<const float> scores)>;

  ClassifierModel(const Archive& description, const ParametersOptions& options);

  Tensor loss(const TrainingBatch& batch, float token_weight);

  /// Runs both parts over the texts, in bounded memory.
  void predict_parts(std::span<const std::string_view> texts, Input input, const VisitParts& visit,
                     const Progress& progress) const;
  /// Calls `visit` with each text's place and its `top` likeliest labels.
  void predict(std::span<const std::string_view> texts, Input input, Index top,
               const std::function<void(std::size_t, const std::vector<Answer>&)>& visit,
               const Progress& progress = unobserved) const;
  Scorer score(std::span<const datasets::LabelledText> examples, Input input,
               const Progress& progress = unobserved) const;

  LabelHead head;
  std::optional<LinearModel> linear;
  Tensor linear_scale;  // a scalar: what the linear model's scores are multiplied by
};

std::vector<std::string_view> texts_of(std::span<const datasets::LabelledText> examples);

/// Returns the checkpoint of the best model.
Archive train_classifier(std::span<const datasets::LabelledText> examples,
                         std::span<const datasets::LabelledText> dev, const TrainOptions& options);

}  // namespace heed::tasks::detail
