#include <heed/tasks/detail/prediction/scorer.hpp>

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

LabelScores Scorer::result() const {
  LabelScores scores = scores_of(confusion_, labels_);
  scores.calibration_error = datasets::detail::expected_calibration_error(answers_);
  scores.mistakes = mistakes_.all;
  for (Id label = known_; label < labels_.size(); ++label) {
    if (label != no_answer_) scores.unknown_labels.push_back(labels_[label]);
  }
  if (const auto classes = static_cast<double>(scores.classes.size()); no_answer_ != no_label)
    scores.macro_f1 *= classes / (classes - 1);
  return scores;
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

}  // namespace heed::tasks::detail
