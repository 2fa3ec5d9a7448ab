#include <heed/tasks/detail/classifier/decision_rule.hpp>
#include <heed/tasks/detail/prediction/ranking.hpp>

namespace heed::tasks::detail {
namespace {

/// The macro-F1 of a rule. Half of the truth is what the probabilities expect, which smooths it.
double smoothed_macro_f1(const DecisionRule& rule, const std::vector<ScoredText>& texts, std::size_t labels) {
  std::vector<double> correct(labels);
  std::vector<double> expected_or_predicted(labels);
  for (const auto& [truth, probabilities] : texts) {
    const auto [answer, probability] = rule.ranked(probabilities, 1).front();
    correct[answer] += (probability + (answer == truth ? 1 : 0)) / 2;
    expected_or_predicted[answer] += 1;
    expected_or_predicted[truth] += 0.5;
    for (std::size_t label = 0; label < labels; ++label)
      expected_or_predicted[label] += probabilities[label] / 2;
  }
  double sum = 0;
  for (std::size_t label = 0; label < labels; ++label)
    sum += 2 * correct[label] / std::max(expected_or_predicted[label], 1e-9);
  return sum / static_cast<double>(labels);
}

}  // namespace

DecisionRule::DecisionRule(const Archive& description, Id labels) {
  restore(fields(), description);
  check_range("config/threshold", threshold, 0, 1);
  for (const double weight : label_weights) check_range("config/label_weights", weight, 1e-9, 1e15);
  if (std::ssize(label_weights) > labels)
    throw Error("config/label_weights has more entries than there are labels");
  if (!label_weights.empty()) label_weights.resize(labels, 1);
}

std::vector<Answer> DecisionRule::ranked(const std::vector<double>& probabilities, Index top) const {
  if (label_weights.empty()) return top_answers(probabilities, top);
  std::vector<double> weighted(probabilities.size());
  std::ranges::transform(probabilities, label_weights, weighted.begin(), std::multiplies());
  std::vector<Answer> answers = top_answers(weighted, top);
  for (Answer& answer : answers) answer.probability = probabilities[answer.label];
  return answers;
}

void DecisionRule::fit_weights(const std::vector<ScoredText>& texts, const std::vector<Index>& counts,
                               const std::vector<Id>& favoured) {
  label_weights.clear();
  if (favoured.empty() || texts.empty()) return;
  const auto largest = static_cast<double>(std::ranges::max(counts));
  double best = smoothed_macro_f1(*this, texts, counts.size());
  // The power stays below 1, so that a text with no evidence still gets the commonest label.
  constexpr int steps = 20;
  for (int step = 1; step < steps; ++step) {
    DecisionRule trial;
    trial.label_weights.assign(counts.size(), 1);
    for (const Id label : favoured) {
      if (counts[label] > 0)
        trial.label_weights[label] =
            std::pow(largest / static_cast<double>(counts[label]), static_cast<double>(step) / steps);
    }
    if (const double score = smoothed_macro_f1(trial, texts, counts.size()); score > best) {
      best = score;
      label_weights = std::move(trial.label_weights);
    }
  }
}

bool is_neglected(const std::vector<ScoredText>& texts, Id label) {
  std::vector<Confidence> items;
  double expected = 0;
  double named = 0;
  for (const auto& [truth, probabilities] : texts) {
    items.push_back({probabilities[label], truth == label});
    expected += truth == label ? 1 : 0;
    named += probabilities[label] == std::ranges::max(probabilities) ? 1 : 0;
  }
  if (expected == 0 || expected == static_cast<double>(texts.size()) || 3 * named > expected) return false;
  // By chance alone, the AUROC is 1/2 with a variance of about 1 / (12 · expected).
  return Ranking(std::move(items)).auroc() > 0.5 + std::max(0.1, 2 / std::sqrt(12 * expected));
}

}  // namespace heed::tasks::detail
