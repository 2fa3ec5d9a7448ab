#pragma once

#include <functional>
#include <heed/datasets/metrics.hpp>
#include <heed/datasets/vocabulary.hpp>
#include <heed/tasks/results.hpp>
#include <span>
#include <vector>

namespace heed::tasks::detail {

/// Collects a model's answers into an Evaluation.
class Scorer {
 public:
  explicit Scorer(const datasets::Vocabulary& labels) : labels_(labels), known_(labels.size()) {}

  /// `locate` gives the text of a mistake. It is called only for one that may be among the most confident.
  void add(const std::string& expected, Id predicted, double probability,
           const std::function<Mistake()>& locate);
  /// The parts that both tasks have. Throws if nothing was added.
  Evaluation result(const std::string& task) const;

  /// `score`, less a trifle for doubt in right answers and confidence in wrong ones. On a small dev set many
  /// epochs score the same, and the first of them is rarely the best.
  double with_tie_break(double score) const;

 private:
  datasets::Vocabulary labels_;  // the model's, then those that it lacks
  Id known_;
  datasets::Confusion confusion_;
  std::vector<datasets::Confidence> answers_;
  std::vector<Mistake> mistakes_;
};

Score score_of(const datasets::Matches& matches);

/// The temperature that makes `labels` most likely under `logits`. Passes over `no_label`.
double fit_temperature(std::span<const std::vector<float>> logits, std::span<const Id> labels);

}  // namespace heed::tasks::detail
