#include <algorithm>
#include <heed/core/detail/columns.hpp>
#include <heed/tasks/detail/report/label_scores.hpp>
#include <heed/tasks/detail/strings.hpp>
#include <utility>

namespace heed::tasks {
namespace {

using detail::fit;
using detail::Json;
using detail::percent;
using detail::ReportData;
using heed::detail::padded;

std::string class_table(std::string_view heading, const detail::NamedScores& rows) {
  if (rows.empty()) return "";
  int columns = static_cast<int>(heading.size());
  for (const auto& [label, score] : rows) columns = std::max(columns, std::min(40, fit(label).columns));
  std::string table = fmt::format("\n{}  precision   recall       F1    count\n", padded(heading, columns));
  for (const auto& [label, score] : rows) {
    table += fmt::format("{}  {:>9} {:>8} {:>8} {:>8}\n", padded(label, columns), percent(score.precision),
                         percent(score.recall), percent(score.f1), score.count);
  }
  return table;
}

std::string text_table(const ReportData::Table& table) {
  if (table.rows.empty()) return "";
  std::vector<std::vector<std::string>> rows = table.rows;
  rows.insert(rows.begin(), table.columns);
  std::vector<int> widths(table.columns.size());  // the last stays 0, as nothing follows it
  for (const auto& row : rows) {
    for (std::size_t i = 0; i + 1 < row.size(); ++i)
      widths[i] = std::max(widths[i], std::min(50, fit(row[i]).columns));
  }
  std::string lines = '\n' + table.heading + '\n';
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) lines += "  " + padded(row[i], widths[i]);
    lines += '\n';
  }
  return lines;
}

ReportData own_scores(const optim::History& history, const std::map<std::string, double>& scores) {
  ReportData data{.history = history};
  for (const auto& [name, value] : scores) {
    data.add(name, {name, value, "", "{:.4g}"});
    data.headline += fmt::format("{}{} {:.4g}", data.headline.empty() ? "" : ", ", name, value);
  }
  return data;
}

ReportData own_labels(const optim::History& history, const datasets::Confusion& confusion,
                      const std::vector<std::string>& labels) {
  ReportData data = detail::report_of(detail::scores_of(confusion, labels), "items");
  data.history = history;
  return data;
}

}  // namespace

Report::Report(const optim::History& history, const std::map<std::string, double>& scores)
    : Report(own_scores(history, scores)) {}

Report::Report(const optim::History& history, const datasets::Confusion& confusion,
               const std::vector<std::string>& labels)
    : Report(own_labels(history, confusion, labels)) {}

Report::Report(ReportData data) : data_(std::make_shared<const ReportData>(std::move(data))) {}

double Report::operator[](std::string_view path) const {
  const Json* member = &data_->json;
  // A label may hold a slash, so each member is tried against what is left of the path.
  for (std::string_view rest = path; member->is_structured();) {
    const Json* parent = std::exchange(member, nullptr);
    std::vector<std::string> names;
    std::size_t used = 0;
    for (const auto& item : parent->items()) {
      const std::string& name = names.emplace_back(item.key());
      if (rest == name && item.value().is_number()) return item.value().get<double>();
      if (rest.starts_with(name + '/') && name.size() >= used)
        std::tie(member, used) = std::pair(&item.value(), name.size());
    }
    if (member == nullptr)
      throw Error("report: it has no number '{}'; there are {:.300}", path, detail::join(names, ", "));
    rest.remove_prefix(used + 1);
  }
  throw Error("report: it has no number '{}'", path);
}

const std::vector<Mistake>& Report::mistakes() const {
  static const std::vector<Mistake> none;
  return data_->mistakes.empty() ? none : data_->mistakes.back().all;
}

std::string Report::headline() const {
  return data_->headline;
}

std::string Report::text() const {
  std::string lines;
  for (const ReportData::Metric& metric : data_->metrics) {
    std::string note = metric.note;
    if (const auto& range = metric.interval)
      note +=
          fmt::format("; 95% interval {} to {}", metric.shown(range->low, 2), metric.shown(range->high, 2));
    lines += fmt::format("{}{:>8}{}{}\n", padded(metric.name, 18), metric.shown(metric.value, 2),
                         note.empty() ? "" : "  ", note);
  }
  if (!data_->verdicts.empty()) lines += fmt::format("\n{}\n", detail::join(data_->verdicts, "\n"));
  for (const ReportData::Table& table : data_->weak_spots) lines += text_table(table);
  for (const ReportData::Classes& table : data_->classes) lines += class_table(table.kind, table.rows);
  lines += text_table(data_->differences);
  return lines;
}

std::string Report::json() const {
  return detail::printable_json(data_->json);
}

}  // namespace heed::tasks
