#pragma once

#include <heed/core/archive.hpp>
#include <heed/datasets/examples.hpp>
#include <heed/tasks/model.hpp>
#include <span>

namespace heed::tasks {
/// Gives a text, or a pair of texts, a number on any scale. What is not said here is as for a Classifier.
class Regressor : public Model {
 public:
  explicit Regressor(const std::string& path);
  explicit Regressor(const Archive& checkpoint);

  /// Learns the examples' `value`.
  static Regressor train(std::span<const datasets::TextExample> examples,
                         std::span<const datasets::TextExample> dev, const TrainOptions& options = {});

  double predict(std::string_view text, std::string_view pair = {}, Input input = Input::raw) const;
  /// `pairs` is empty, or has the second text of each.
  std::vector<double> predict_all(std::span<const std::string> texts, std::span<const std::string> pairs = {},
                                  Input input = Input::raw) const;

  Report evaluate(std::span<const datasets::TextExample> examples, Input input = Input::raw) const;
  std::vector<WordWeight> reasons(std::string_view text, std::string_view pair = {},
                                  Input input = Input::raw) const;

 private:
  explicit Regressor(std::shared_ptr<const detail::TaskModel> model) : Model(std::move(model)) {}
};

}  // namespace heed::tasks
