#pragma once

#include <heed/tasks/detail/heads/probabilities.hpp>

namespace heed::tasks::detail {

/// A text's right label, and the probability that a model gives each label.
struct ScoredText {
  Id label;
  std::vector<double> probabilities;
};

/// From probabilities to an answer. The probabilities themselves stay as they are.
struct DecisionRule {
  /// The answer is the label whose probability times its weight is highest. Empty if all are 1.
  std::vector<double> label_weights{};
  /// An answer of a lower probability is withheld.
  double threshold = 0;

  DecisionRule() = default;
  /// Labels that an update has added get the weight 1.
  DecisionRule(const Archive& description, Id labels);

  Fields fields() {
    return {{"label_weights", &label_weights, ConfigField::omitted},
            {"threshold", &threshold, ConfigField::omitted}};
  }

  /// The answer, and the next best up to `top`.
  std::vector<Answer> ranked(const std::vector<double>& probabilities, Index top) const;

  /// Weighs the `favoured` labels by a power of their rarity, the one that gives the best macro-F1. One
  /// number cannot overfit a few rare texts, as a threshold for each label would. `counts` are those of
  /// training.
  void fit_weights(const std::vector<ScoredText>& texts, const std::vector<Index>& counts,
                   const std::vector<Id>& favoured);
};

/// Whether the label is almost never the most probable one, though its probability finds its texts.
bool is_neglected(const std::vector<ScoredText>& texts, Id label);

}  // namespace heed::tasks::detail
