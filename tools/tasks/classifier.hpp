#pragma once

#include <heed/core/archive.hpp>
#include <heed/datasets/examples.hpp>
#include <heed/tasks/model.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace heed::tasks {

class Classifier;

/// A class that has no examples yet. One label may be listed with several descriptions.
struct LabelName {
  std::string label;
  std::string description{};  // without one, the words of the label stand for it
};

/// What else to score a classifier by. It must outlive the call.
struct EvaluationOptions {
  /// Texts of none of its classes, which it should turn away: the report's "unknown".
  std::span<const datasets::TextExample> unknown{};
  /// A model to compare it with, by paired tests: the report's "against".
  const Classifier* against = nullptr;
  Input input = Input::raw;
};

/// Gives a text a label.
class Classifier : public Model {
 public:
  /// From a MODEL.h5, or a Hugging Face folder with a trained head. Throws if it is damaged or no classifier.
  explicit Classifier(const std::string& path);
  explicit Classifier(const Archive& checkpoint);

  /// Returns the model that scored best on `dev`, with its probabilities calibrated there. If `dev` is empty,
  /// a stratified part of `examples` is held out, unless a sentence encoder learns from a few a class.
  /// Each example has one label. Throws on unusable data or options, and as optim::train does.
  static Classifier train(std::span<const datasets::TextExample> examples,
                          std::span<const datasets::TextExample> dev, const TrainOptions& options = {});

  /// Without examples: from the names alone, with a sentence encoder as `options.from`. The texts
  /// `options.unlabelled` improve it. Its probabilities are rough unless there is a `dev` set.
  static Classifier train_from_names(std::span<const LabelName> names,
                                     std::span<const datasets::TextExample> dev, const TrainOptions& options);

  /// The probability under which it abstains; 0 if it never does. `TrainOptions::target_accuracy` fits one.
  double threshold() const { return threshold_; }
  /// The same model with another. Throws unless it is in [0, 1].
  Classifier with_threshold(double threshold) const;

  /// The most probable label, unless a rare one has reached its decision threshold. The label is empty if the
  /// model abstains. A text of any length is read whole.
  Prediction classify(std::string_view text, Input input = Input::raw) const;
  /// For each text, that answer and the next best labels, `top` in all if there are so many.
  /// Throws unless `top` is positive.
  std::vector<std::vector<Prediction>> classify_all(std::span<const std::string> texts, int top = 1,
                                                    Input input = Input::raw) const;

  /// `pairs` is empty, or has the second text of each. A default model throws unless it learned from pairs.
  std::vector<std::vector<Prediction>> classify_pairs(std::span<const std::string> texts,
                                                      std::span<const std::string> pairs, int top = 1,
                                                      Input input = Input::raw) const;

  /// Throws if there are no examples.
  Evaluation evaluate(std::span<const datasets::TextExample> examples, Input input = Input::raw) const;
  Evaluation evaluate(std::span<const datasets::TextExample> examples,
                      const EvaluationOptions& options) const;

  /// Every word with its weight for the best label, the largest in magnitude first. Each word costs
  /// a forward pass over up to 64 words around it.
  std::vector<WordWeight> reasons(std::string_view text, std::string_view pair = {},
                                  Input input = Input::raw) const;

  /// All that the model can answer.
  const std::vector<std::string>& labels() const;

 private:
  explicit Classifier(std::shared_ptr<const detail::TaskModel> model);

  double threshold_;
};

}  // namespace heed::tasks
