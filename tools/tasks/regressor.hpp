#pragma once

#include <heed/core/archive.hpp>
#include <heed/datasets/examples.hpp>
#include <heed/tasks/options.hpp>
#include <heed/tasks/results.hpp>
#include <memory>
#include <span>

namespace heed::tasks {
namespace detail {
class RegressorModel;
}

/// Gives a text, or a pair of texts, a number on any scale. Immutable: copies share one model, and any number
/// of threads may use it. What is not said here is as for a Classifier.
class Regressor {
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

  RegressionEvaluation evaluate(std::span<const datasets::TextExample> examples,
                                Input input = Input::raw) const;
  /// Its one prediction has the value as its label.
  Explanation explain(std::string_view text, Input input = Input::raw) const;
  std::vector<Reason> reasons(std::string_view text, std::string_view pair = {},
                              Input input = Input::raw) const;

  /// Its dev score is Pearson's correlation.
  const History& history() const;
  /// Of a model that `train` has just returned, on rank 0, if it had a dev set.
  const std::optional<RegressionEvaluation>& dev_scores() const;

 private:
  explicit Regressor(std::shared_ptr<const detail::RegressorModel> model) : model_(std::move(model)) {}

  std::shared_ptr<const detail::RegressorModel> model_;
};

}  // namespace heed::tasks
