#include <heed/tasks/detail/multi_label/model.hpp>
#include <heed/tasks/detail/prediction/interval.hpp>
#include <heed/tasks/detail/report/label_scores.hpp>

namespace heed::tasks::detail {

std::vector<Id> MultiLabelModel::answer(std::span<const float> logits, double& /*value*/) const {
  std::vector<Id> ids;
  for (const Answer& chosen : head.chosen(logits)) ids.push_back(chosen.label);
  return ids;
}

void MultiLabelModel::show_answer(TextView text, Input input, Explanation& page) const {
  for (Id label = 0; const float logit : logits_of(text, input))
    page.predictions.push_back({labels[label++], logistic(logit)});
  std::ranges::sort(page.predictions, std::greater(), &Prediction::probability);
}

std::vector<bool> MultiLabelModel::truth_of(const datasets::TextExample& example) const {
  std::vector<bool> truth(labels.size());
  for (const std::string& label : example.labels) {
    if (labels.contains(label)) truth[labels.id(label)] = true;
  }
  return truth;
}

double MultiLabelModel::surest_mistake(std::span<const float> logits,
                                       const datasets::TextExample& example) const {
  const std::vector<bool> truth = truth_of(example);
  const auto is_known = [&](const std::string& label) { return labels.contains(label); };
  double surest = std::ranges::all_of(example.labels, is_known) ? 0 : 1;
  for (std::size_t label = 0; label < logits.size(); ++label) {
    const double probability = logistic(logits[label]);
    if ((probability >= head.thresholds[label]) != truth[label])
      surest = std::max(surest, truth[label] ? 1 - probability : probability);
  }
  return surest;
}

Mistake MultiLabelModel::mistake(const datasets::TextExample& example, std::span<const float> logits,
                                 double probability) const {
  std::vector<std::string> names;
  for (const Answer& answer : head.chosen(logits)) names.push_back(labels[answer.label]);
  return mistake_in(example, join(example.labels, ", "), join(names, ", "), probability);
}

Report MultiLabelModel::evaluate(Examples examples, Input input, const OnProgress& progress,
                                 const std::set<Id>& unscored) const {
  if (examples.empty()) throw Error("there is nothing labelled to score");
  datasets::Vocabulary all = labels;  // and then those that the model lacks
  std::vector<datasets::Matches> of_labels(all.size());
  std::vector<datasets::detail::Confidence> confidences;
  Bootstrap texts;
  WorstMistakes mistakes;
  const auto count = static_cast<double>(examples.size());
  LabelScores result{.count = std::ssize(examples)};
  Index exact = 0;
  const auto count_text = [&](std::size_t i, std::span<float> logits) {
    const datasets::TextExample& example = examples[i];
    std::set<Id> expected;
    for (const std::string& label : example.labels) expected.insert(all.add(label));
    of_labels.resize(all.size());
    for (const Id label : expected) ++of_labels[label].expected;
    for (const Id label : unscored) logits[label] = -INFINITY;
    const std::vector<Answer> answers = head.chosen(logits);
    Index correct = 0;
    for (const auto& [label, probability] : answers) {
      of_labels[label] += {.predicted = 1, .correct = expected.contains(label) ? 1 : 0};
      correct += expected.contains(label) ? 1 : 0;
      confidences.push_back({probability, expected.contains(label)});
    }
    texts.add(std::ssize(expected), std::ssize(answers), correct);
    if (correct == std::ssize(expected) && correct == std::ssize(answers)) {
      ++exact;
      return;
    }
    const double belief = surest_mistake(logits, example);
    mistakes.add(belief, [&] { return mistake(example, logits, belief); });
  };
  predict_logits(views_of(examples), input, count_text, progress);

  datasets::Matches total;
  Index commonest = 0;
  for (Id label = 0; label < all.size(); ++label) {
    const datasets::Matches& matches = of_labels[label];
    if (matches.expected + matches.predicted == 0) continue;
    total += matches;
    commonest = std::max(commonest, matches.expected);
    result.macro_f1 += matches.f1();
    result.classes.emplace_back(all[label], score_of(matches));
    if (label >= labels.size()) result.unknown_labels.push_back(all[label]);
  }
  result.accuracy = static_cast<double>(exact) / count;
  result.macro_f1 /= std::max(1.0, static_cast<double>(result.classes.size()));
  result.majority_baseline = datasets::Matches{total.expected, result.count, commonest}.f1();
  result.calibration_error = datasets::detail::expected_calibration_error(confidences);
  result.mistakes = std::move(mistakes.all);
  result.micro = score_of(total);
  result.interval = texts.interval_of_f1();
  return reported(report_of(std::move(result), "texts"), "multi-label classifier");
}

}  // namespace heed::tasks::detail
