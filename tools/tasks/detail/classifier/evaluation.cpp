#include <heed/tasks/detail/classifier/evaluation.hpp>
#include <heed/tasks/detail/prediction/interval.hpp>
#include <heed/tasks/detail/prediction/ranking.hpp>

namespace heed::tasks::detail {
namespace {

using datasets::detail::rate_of;

/// `of_second` has each text's probability of the second of two labels, and whether it has that label.
void add_ranking_scores(const datasets::Vocabulary& labels, std::vector<Confidence> of_second,
                        ReportData& report) {
  const Index second = std::ranges::count(of_second, true, &Confidence::correct);
  if (second == 0 || second == std::ssize(of_second)) return;
  // The positive label is the second, as 1 follows 0, unless the first is the rare one.
  const Id positive = 3 * second > 2 * std::ssize(of_second) ? 0 : 1;
  if (positive == 0) {
    for (Confidence& item : of_second) item = {-item.probability, !item.correct};
  }
  const Ranking ranking(std::move(of_second));
  report.add("auroc", {"AUROC", ranking.auroc()});
  report.add("average_precision", {"average precision", ranking.average_precision(),
                                   fmt::format("of '{}'", printable(labels[positive]))});
  report.json["positive_label"] = labels[positive];
}

void add_coverage(const Ranking& ranking, double threshold, ReportData& report) {
  for (const Ranking::Cut& cut : ranking.cuts()) {
    const Index percent = 100 * cut.items / report.count;
    const Index last = report.coverage.empty() ? 0 : report.coverage.back();
    if (percent / 2 == last / 2) continue;
    report.coverage.push_back(percent);
    report.accuracy_at_coverage.push_back(100 * cut.accuracy());
    report.threshold_at_coverage.push_back(cut.threshold);
  }
  if (threshold == 0) return;
  const Ranking::Cut cut = ranking.at(threshold);
  report.json["threshold"] = threshold;
  report.add("coverage", {"coverage", rate_of(cut.items, report.count),
                          fmt::format("answered at the threshold {:.4f}", threshold)});
  report.headline += "; it answers " + percent(rate_of(cut.items, report.count));
  report.json["accuracy_when_answered"] = nullptr;
  if (cut.items == 0) return;
  const auto [low, high] = wilson_interval(cut.accuracy(), cut.items);
  report.add("accuracy_when_answered",
             {"right if answered", cut.accuracy(),
              fmt::format("of {}; 95% interval {} to {}", cut.items, percent(low), percent(high))});
  report.headline += fmt::format(", {} of them rightly", percent(cut.accuracy()));
}

void add_unknown_texts(const ClassifierModel& model, const std::vector<Answer>& known,
                       const EvaluationPlan& plan, ReportData& report) {
  std::vector<Confidence> items;
  items.reserve(known.size() + plan.unknown.size());
  for (const Answer& answer : known) items.push_back({answer.probability, true});
  Index answered = 0;
  model.predict(plan.unknown, plan.input, [&](std::size_t /*text*/, const std::vector<double>& all) {
    items.push_back({model.rule.ranked(all, 1).front().probability, false});
    answered += items.back().probability >= plan.threshold ? 1 : 0;
  });
  const Index count = std::ssize(plan.unknown);
  const double auroc = Ranking(std::move(items)).auroc();
  report.json["unknown"] = {{"count", count}, {"auroc", auroc}};
  report.add("", {"AUROC for unknown", auroc,
                  fmt::format("how often a known text is surer than one of the {} unknown", count)});
  if (plan.threshold == 0) return;
  report.json["unknown"]["answered"] = rate_of(answered, count);
  report.add("", {"unknown answered", rate_of(answered, count), "the rest are turned away"});
}

}  // namespace

Report evaluate(const ClassifierModel& model, Examples examples, const EvaluationPlan& plan,
                const OnProgress& progress) {
  Scorer scorer(model.labels);
  std::vector<Answer> answers;
  std::vector<Confidence> confidences;
  std::vector<Confidence> of_second_label;
  const auto count = [&](std::size_t i, const std::vector<double>& all) {
    const std::string& expected = only_label(examples, i);
    const auto [label, probability] = answers.emplace_back(model.rule.ranked(all, 1).front());
    scorer.add(expected, label, probability, [&] { return mistake_in(examples[i]); });
    confidences.push_back({probability, model.labels[label] == expected});
    if (all.size() == 2 && model.labels.contains(expected))
      of_second_label.push_back({std::log(all[1]) - std::log(all[0]), model.labels[1] == expected});
  };
  model.predict(views_of(examples), plan.input, count, progress);

  ReportData report = report_of(scorer.result(), "texts");
  if (plan.by_macro_f1) report.main = scorer.macro_f1();
  add_ranking_scores(model.labels, std::move(of_second_label), report);
  add_coverage(Ranking(std::move(confidences)), plan.threshold, report);
  if (!plan.unknown.empty()) add_unknown_texts(model, answers, plan, report);
  if (plan.rival != nullptr) add_comparison(model, examples, answers, plan, report);
  return model.reported(std::move(report), classifier_name);
}

}  // namespace heed::tasks::detail
