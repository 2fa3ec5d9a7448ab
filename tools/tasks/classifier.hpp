#pragma once

#include <heed/core/archive.hpp>
#include <heed/datasets/examples.hpp>
#include <heed/tasks/model.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace heed::tasks {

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

  /// The most probable label. A text of any length is read whole.
  Prediction classify(std::string_view text, Input input = Input::raw) const;
  /// For each text, its `top` most probable labels (or all, if there are fewer), best first.
  /// Throws unless `top` is positive.
  std::vector<std::vector<Prediction>> classify_all(std::span<const std::string> texts, int top = 1,
                                                    Input input = Input::raw) const;

  /// `pairs` is empty, or has the second text of each. A default model throws unless it learned from pairs.
  std::vector<std::vector<Prediction>> classify_pairs(std::span<const std::string> texts,
                                                      std::span<const std::string> pairs, int top = 1,
                                                      Input input = Input::raw) const;

  /// Throws if there are no examples.
  Evaluation evaluate(std::span<const datasets::TextExample> examples, Input input = Input::raw) const;

  /// Every word with its weight for the most probable label, the largest in magnitude first. Each word costs
  /// a forward pass over up to 64 words around it.
  std::vector<WordWeight> reasons(std::string_view text, std::string_view pair = {},
                                  Input input = Input::raw) const;

  /// All that the model can answer.
  const std::vector<std::string>& labels() const;

 private:
  explicit Classifier(std::shared_ptr<const detail::TaskModel> model) : Model(std::move(model)) {}
};

}  // namespace heed::tasks
