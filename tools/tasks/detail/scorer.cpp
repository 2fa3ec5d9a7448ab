#include <algorithm>
#include <cmath>
#include <heed/core/error.hpp>
#include <heed/tasks/detail/inference.hpp>
#include <heed/tasks/detail/scorer.hpp>
#include <map>

namespace heed::tasks::detail {
namespace {

constexpr std::size_t most_mistakes = 50;

}  // namespace

void Scorer::add(const std::string& expected, Id predicted, double probability,
                 const std::function<Mistake()>& locate) {
  const Id truth = labels_.add(expected);
  confusion_.add(truth, predicted);
  answers_.push_back({probability, truth == predicted});
  if (truth == predicted) return;

  if (mistakes_.size() == most_mistakes) {
    if (probability <= mistakes_.back().probability) return;
    mistakes_.pop_back();
  }
  Mistake mistake = locate();
  mistake.expected = expected;
  mistake.predicted = labels_[predicted];
  mistake.probability = probability;
  const auto place = std::ranges::upper_bound(mistakes_, probability, std::greater(), &Mistake::probability);
  mistakes_.insert(place, std::move(mistake));
}

Evaluation Scorer::result(const std::string& task) const {
  if (answers_.empty()) throw Error("there is nothing labelled to score");
  Evaluation result{.task = task,
                    .count = confusion_.count(),
                    .accuracy = confusion_.accuracy(),
                    .macro_f1 = confusion_.macro_f1(),
                    .majority_baseline = confusion_.majority_baseline(),
                    .calibration_error = datasets::expected_calibration_error(answers_),
                    .mistakes = mistakes_};
  std::map<Id, std::size_t> places;
  for (Id label = 0; label < labels_.size(); ++label) {
    const datasets::Matches matches = confusion_.of(label);
    if (matches.expected + matches.predicted == 0) continue;
    places[label] = result.labels.size();
    result.labels.push_back(labels_[label]);
    result.classes.push_back(score_of(matches));
    if (label >= known_) result.unknown_labels.push_back(labels_[label]);
  }
  for (const auto& [pair, count] : confusion_.cells()) {
    result.confusion[{places[pair.first], places[pair.second]}] = count;
  }
  return result;
}

double Scorer::with_tie_break(double score) const {
  double gap = 0;
  for (const auto& [probability, correct] : answers_) gap += correct ? 1 - probability : probability;
  return std::max(0.0, score - 1e-9 * gap / static_cast<double>(answers_.size()));
}

Score score_of(const datasets::Matches& matches) {
  return {matches.precision(), matches.recall(), matches.f1(), matches.expected};
}

double fit_temperature(std::span<const std::vector<float>> logits, std::span<const Id> labels) {
  const auto count = std::ssize(labels) - std::ranges::count(labels, no_label);
  if (count == 0) return 1;
  // As Platt does, doubt each label a little: a dev set without a mistake would ask for a temperature of 0.
  const double doubt = 1 / static_cast<double>(count + 1);

  // The loss is convex in 1 / temperature, and its slope is the expected logit less the target's.
  const auto slope = [&](double temperature) {
    double total = 0;
    for (std::size_t i = 0; i < labels.size(); ++i) {
      if (labels[i] == no_label) continue;
      const std::vector<double> shares = probabilities(logits[i], temperature);
      const double even = doubt / static_cast<double>(shares.size());
      for (std::size_t k = 0; k < shares.size(); ++k) total += (shares[k] - even) * logits[i][k];
      total -= (1 - doubt) * logits[i][static_cast<std::size_t>(labels[i])];
    }
    return total;
  };
  double low = 0.05;
  double high = 20;
  while (high / low > 1.001) {
    const double middle = std::sqrt(low * high);
    (slope(middle) > 0 ? low : high) = middle;
  }
  return std::sqrt(low * high);
}

}  // namespace heed::tasks::detail
