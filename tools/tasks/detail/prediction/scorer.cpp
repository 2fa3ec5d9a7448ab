#include <algorithm>
#include <cmath>
#include <heed/core/error.hpp>
#include <heed/tasks/detail/prediction/interval.hpp>
#include <heed/tasks/detail/prediction/scorer.hpp>
#include <map>

namespace heed::tasks::detail {

void Scorer::add(const std::string& expected, Id predicted, double probability,
                 const std::function<Mistake()>& locate) {
  const Id truth = labels_.add(expected);
  confusion_.add(truth, predicted);
  answers_.push_back({probability, truth == predicted});
  if (truth == predicted) return;

  mistakes_.add(probability, [&] {
    Mistake mistake = locate();
    mistake.expected = expected;
    mistake.predicted = labels_[predicted];
    mistake.probability = probability;
    return mistake;
  });
}

Evaluation Scorer::result(const std::string& task) const {
  if (answers_.empty()) throw Error("there is nothing labelled to score");
  Evaluation result{.task = task,
                    .count = confusion_.count(),
                    .accuracy = confusion_.accuracy(),
                    .macro_f1 = confusion_.macro_f1(),
                    .majority_baseline = confusion_.majority_baseline(),
                    .calibration_error = datasets::detail::expected_calibration_error(answers_),
                    .mistakes = mistakes_.all,
                    .interval = interval_of_share(confusion_.accuracy(), confusion_.count())};
  std::map<Id, std::size_t> places;
  for (Id label = 0; label < labels_.size(); ++label) {
    const datasets::Matches matches = confusion_.of(label);
    if (matches.expected + matches.predicted == 0) continue;
    places[label] = result.labels.size();
    result.labels.push_back(labels_[label]);
    result.classes.push_back(score_of(matches));
    if (label >= known_ && label != no_answer_) result.unknown_labels.push_back(labels_[label]);
  }
  if (const auto classes = static_cast<double>(places.size()); places.contains(no_answer_))
    result.macro_f1 *= classes / (classes - 1);
  for (const auto& [pair, count] : confusion_.cells()) {
    result.confusion[{places[pair.first], places[pair.second]}] = count;
  }
  return result;
}

DevScore Scorer::accuracy() const {
  return dev_score("accuracy", confusion_.accuracy(), confusion_.majority_baseline(), confusion_.count());
}

DevScore Scorer::macro_f1() const {
  Index expected = 0;
  for (Id label = 0; label < labels_.size(); ++label) expected += confusion_.of(label).expected > 0 ? 1 : 0;
  const double share = confusion_.majority_baseline();  // the precision of that answer, whose recall is 1
  const double baseline = 2 * share / (1 + share) / static_cast<double>(expected);
  return dev_score("macro-F1", confusion_.macro_f1(), baseline, confusion_.count());
}

DevScore Scorer::span_f1(const datasets::Matches& spans) const {
  return dev_score("span F1", spans.f1(), 0, spans.expected);
}

DevScore Scorer::dev_score(const char* name, double value, double baseline, Index items) const {
  double gap = 0;
  for (const auto& [probability, correct] : answers_) gap += correct ? 1 - probability : probability;
  return {name, value, baseline, items,
          std::max(0.0, value - (1e-9 * gap / static_cast<double>(answers_.size())))};
}

bool DevScore::beats_baseline() const {
  const double variance = is_correlation ? 1 : std::max(value * (1 - value), baseline * (1 - baseline));
  return items > 0 && value - baseline > 1.645 * std::sqrt(variance / static_cast<double>(items));
}

Score score_of(const datasets::Matches& matches) {
  return {matches.precision(), matches.recall(), matches.f1(), matches.expected};
}

}  // namespace heed::tasks::detail
