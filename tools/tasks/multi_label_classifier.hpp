#pragma once

#include <heed/core/archive.hpp>
#include <heed/datasets/examples.hpp>
#include <heed/tasks/model.hpp>
#include <span>

namespace heed::tasks {
struct Labelling {
  std::vector<Prediction> labels;     // those that reach their thresholds, the likeliest first; perhaps none
  std::vector<double> probabilities;  // for each of the model's labels
};

/// Gives a text, or a pair of texts, any number of labels. What is not said here is as for a Classifier.
class MultiLabelClassifier : public Model {
 public:
  explicit MultiLabelClassifier(const std::string& path);
  explicit MultiLabelClassifier(const Archive& checkpoint);

  /// Learns the examples' `labels`, and fits a threshold for each on `dev`.
  static MultiLabelClassifier train(std::span<const datasets::TextExample> examples,
                                    std::span<const datasets::TextExample> dev,
                                    const TrainOptions& options = {});

  Labelling classify(std::string_view text, std::string_view pair = {}, Input input = Input::raw) const;
  /// `pairs` is empty, or has the second text of each.
  std::vector<Labelling> classify_all(std::span<const std::string> texts,
                                      std::span<const std::string> pairs = {},
                                      Input input = Input::raw) const;

  Evaluation evaluate(std::span<const datasets::TextExample> examples, Input input = Input::raw) const;
  /// Explains each label that it gives, or the likeliest if it gives none.
  std::vector<WordWeight> reasons(std::string_view text, std::string_view pair = {},
                                  Input input = Input::raw) const;

  const std::vector<std::string>& labels() const;
  /// For each label. A published model has 0.5.
  const std::vector<double>& thresholds() const;

 private:
  explicit MultiLabelClassifier(std::shared_ptr<const detail::TaskModel> model) : Model(std::move(model)) {}
};

}  // namespace heed::tasks
