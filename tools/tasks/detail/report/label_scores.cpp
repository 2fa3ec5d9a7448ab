#include <fmt/ranges.h>
#include <heed/tasks/detail/prediction/interval.hpp>
#include <heed/tasks/detail/report/label_scores.hpp>

namespace heed::tasks::detail {
namespace {

void add_warnings(const LabelScores& scores, ReportData& report) {
  if (const auto& unknown = scores.unknown_labels; !unknown.empty()) {
    const auto named = std::span(unknown).first(std::min<std::size_t>(10, unknown.size()));
    const std::string list =
        fmt::format("'{}'{}", fmt::join(named, "', '"), named.size() < unknown.size() ? ", ..." : "");
    report.warnings.emplace_back([list](std::string_view data) {
      return fmt::format("{} has labels unknown to the model, which count as mistakes: {}", data, list);
    });
  }
  for (const auto& [label, score] : scores.classes) {
    // A label's precision equals its share of the data, with full recall, only if it is always the answer.
    const double share = static_cast<double>(score.count) / static_cast<double>(scores.count);
    if (scores.micro || score.recall != 1 || score.precision != share || share >= 1) continue;
    report.warnings.emplace_back([name = label](std::string_view data) {
      return fmt::format("the model predicts one class only, '{}', on {}; try more epochs or --class-weights",
                         name, data);
    });
  }
}

void add_metrics(const LabelScores& scores, ReportData& report) {
  const auto add_f1 = [&](const char* name, const char* key, const char* f1_key,
                          const std::optional<Score>& score) {
    if (!score) return;
    report.json[key] = as_json(*score);
    report.add(f1_key,
               {name, score->f1,
                fmt::format("precision {}, recall {}", percent(score->precision), percent(score->recall)),
                nullptr, *f1_key != '\0' ? std::optional(scores.interval) : std::nullopt});
  };
  const auto add_part = [&](const char* key, const std::optional<Accuracy>& part) {
    if (part) report.json[key] = {{"accuracy", part->accuracy}, {"count", part->count}};
    if (part && part->count > 0)
      report.add("", {fmt::format("  {} words", key), part->accuracy, fmt::format("of {}", part->count)});
  };

  report.json["accuracy"] = scores.accuracy;
  report.json["macro_f1"] = scores.macro_f1;
  report.json["count"] = scores.count;
  add_f1("micro-F1", "micro", "micro_f1", scores.micro);
  report.add("accuracy", {scores.micro ? "all labels right" : "accuracy", scores.accuracy,
                          fmt::format("of {} {}", scores.count, report.items), nullptr,
                          scores.micro || scores.spans ? std::nullopt : std::optional(scores.interval)});
  add_part("unseen", scores.unseen);
  add_part("ambiguous", scores.ambiguous);
  report.add("majority_baseline",
             {"majority baseline", scores.majority_baseline, scores.micro ? "micro-F1" : ""});
  report.add("macro_f1", {"macro-F1", scores.macro_f1});
  add_f1("span F1", "spans", "span_f1", scores.spans);
  add_f1("raw-text word F1", "words", "", scores.words);
  if (scores.calibration_error)
    report.add("calibration_error", {"calibration error", *scores.calibration_error});
}

/// A long table of classes hides the few that need work.
void add_weak_spots(const LabelScores& scores, ReportData& report) {
  constexpr std::size_t shown = 10;
  const NamedScores& classes = scores.classes;
  if (classes.size() <= 2 * shown) return;
  NamedScores worst = classes;
  std::erase_if(worst, [](const auto& row) { return row.second.count == 0 || row.second.f1 == 1; });
  std::ranges::sort(worst, {},
                    [](const auto& row) { return std::tuple(row.second.f1, -row.second.count, row.first); });
  ReportData::Table of_classes{"Worst classes", {"Label", "F1", "Precision", "Recall", "Count"}};
  for (const auto& [label, score] : std::span(worst).first(std::min(shown, worst.size())))
    of_classes.rows.push_back({label, percent(score.f1, 1), percent(score.precision, 1),
                               percent(score.recall, 1), std::to_string(score.count)});

  std::vector<std::pair<std::pair<std::size_t, std::size_t>, Index>> cells(scores.confusion.begin(),
                                                                           scores.confusion.end());
  std::erase_if(cells, [](const auto& cell) { return cell.first.first == cell.first.second; });
  std::ranges::sort(cells, {}, [](const auto& cell) { return std::pair(-cell.second, cell.first); });
  ReportData::Table of_pairs{"Most confused pairs", {"Expected", "Predicted", "Times"}};
  for (const auto& [pair, count] : std::span(cells).first(std::min(shown, cells.size())))
    of_pairs.rows.push_back({classes[pair.first].first, classes[pair.second].first, std::to_string(count)});
  report.weak_spots = {std::move(of_classes), std::move(of_pairs)};
}

}  // namespace

LabelScores scores_of(const datasets::Confusion& confusion, const std::vector<std::string>& labels) {
  if (confusion.count() == 0) throw Error("there is nothing labelled to score");
  LabelScores scores{.count = confusion.count(),
                     .accuracy = confusion.accuracy(),
                     .macro_f1 = confusion.macro_f1(),
                     .majority_baseline = confusion.majority_baseline(),
                     .interval = wilson_interval(confusion.accuracy(), confusion.count())};
  std::map<Id, std::size_t> rows;
  for (Id label = 0; label < std::ssize(labels); ++label) {
    const datasets::Matches matches = confusion.of(label);
    if (matches.expected + matches.predicted == 0) continue;
    rows[label] = scores.classes.size();
    scores.classes.emplace_back(labels[label], score_of(matches));
  }
  for (const auto& [ids, count] : confusion.cells()) {
    if (const Id last = std::max(ids.first, ids.second); last >= std::ssize(labels))
      throw Error("report: the label {} has no name among the {} given", last, labels.size());
    scores.confusion[{rows[ids.first], rows[ids.second]}] = count;
  }
  return scores;
}

ReportData report_of(LabelScores scores, std::string items) {
  ReportData report{.count = scores.count, .items = std::move(items)};
  report.main = scores.micro ? DevScore{"micro-F1", scores.micro->f1, scores.majority_baseline, scores.count}
                             : DevScore{"accuracy", scores.accuracy, scores.majority_baseline, scores.count};
  report.headline = fmt::format("{} {}, macro-F1 {}{} ({} {}, majority baseline {})", report.main.name,
                                percent(report.main.value), percent(scores.macro_f1),
                                scores.spans ? ", span F1 " + percent(scores.spans->f1) : "", scores.count,
                                report.items, percent(scores.majority_baseline));
  if (scores.spans) report.main = {"span F1", scores.spans->f1, 0, scores.spans->count};
  add_warnings(scores, report);
  add_metrics(scores, report);
  add_weak_spots(scores, report);
  report.add("classes", {"label", "Classes", "", std::move(scores.classes)});
  report.json["unknown_labels"] = report.unknown_labels = std::move(scores.unknown_labels);
  report.confusion = std::move(scores.confusion);
  if (scores.calibration_error) {  // only then are the answers known one by one
    report.mistakes = {{"Mistakes", fmt::format("The most confident first.{}", about_wrong_labels),
                        std::move(scores.mistakes),
                        scores.micro ? "speak for the likeliest label" : "speak for the predicted label"}};
  }
  return report;
}

Score score_of(const datasets::Matches& matches) {
  return {matches.precision(), matches.recall(), matches.f1(), matches.expected};
}

}  // namespace heed::tasks::detail
