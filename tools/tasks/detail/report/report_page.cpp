#include <algorithm>
#include <cmath>
#include <heed/core/detail/columns.hpp>
#include <heed/datasets/detail/io/strings.hpp>
#include <heed/tasks/detail/indices.hpp>
#include <heed/tasks/detail/report/html.hpp>
#include <heed/tasks/detail/report/word_weights.hpp>
#include <heed/tasks/detail/strings.hpp>

namespace heed::tasks {
namespace detail {
namespace {

constexpr std::size_t most_labels_in_matrix = 60;

std::string scores_section(const ReportData& report) {
  if (report.metrics.empty()) return "";
  std::string about = report.count > 0 ? fmt::format("Over {} {}.", report.count, report.items) : "";
  std::string tiles;
  for (const ReportData::Metric& metric : report.metrics) {
    std::string name = html::escaped(trim(metric.name));
    if (const auto& range = metric.interval) {
      name += fmt::format(" ({} to {})", metric.shown(range->low, 1), metric.shown(range->high, 1));
      about += " In brackets is a 95% interval.";
    }
    tiles += fmt::format("<div class=\"score\"><b>{}</b><small>{}</small></div>\n",
                         metric.shown(metric.value, 1), name);
  }
  return html::section("Scores", about, fmt::format("<div class=\"row\">\n{}</div>\n", tiles));
}

std::string table_of(const ReportData::Table& table) {
  std::string result = "<table><tr>";
  for (const std::string& name : table.columns) result += "<th>" + html::escaped(name);
  for (const auto& row : table.rows) {
    result += "\n<tr>";
    for (const std::string& cell : row)
      result += fmt::format(R"(<td dir="auto"{}>{})", cell.size() <= 50 ? R"( class="short")" : "",
                            html::escaped(cell));
  }
  return result + "\n</table>\n";
}

std::string weak_spots_section(const ReportData& report) {
  std::string figures;
  for (const ReportData::Table& table : report.weak_spots) {
    if (!table.rows.empty())
      figures += fmt::format("<figure><h3>{}</h3>{}</figure>\n", table.heading, table_of(table));
  }
  if (figures.empty()) return "";
  return html::section("Where to start",
                       "More examples of these would help most, or merging labels that mean the same.",
                       fmt::format("<div class=\"row\">\n{}</div>\n", figures));
}

std::string comparison_section(const ReportData& report) {
  if (report.verdicts.empty()) return "";
  std::string lines;
  for (const std::string& verdict : report.verdicts)
    lines += fmt::format("<div>{}.</div>\n", html::escaped(verdict));
  return html::section("Against the other model", "Paired tests, on the same texts.", lines);
}

std::string coverage_section(const ReportData& report) {
  if (report.coverage.size() < 2) return "";
  ReportData::Table table{.columns = {"Threshold", "Answered", "Right"}};
  for (std::size_t next = 0; const Index wanted : {20, 40, 60, 70, 80, 84, 88, 92, 96, 100}) {
    const auto i =
        static_cast<std::size_t>(std::ranges::lower_bound(report.coverage, wanted) - report.coverage.begin());
    if (i < next || i == report.coverage.size()) continue;
    next = i + 1;
    table.rows.push_back({fmt::format("{:.6f}", std::floor(report.threshold_at_coverage[i] * 1e6) / 1e6),
                          fmt::format("{}%", report.coverage[i]),
                          fmt::format("{:.1f}%", report.accuracy_at_coverage[i])});
  }
  return html::section(
      "Accuracy against coverage",
      "What a threshold would give: the model answers only the texts that it is surest of.",
      fmt::format("<div class=\"row\">\n<figure><figcaption>Right answers in per cent, by the per cent of "
                  "texts answered</figcaption>{}</figure>\n{}</div>\n",
                  html::curve(report.coverage, report.accuracy_at_coverage, "coverage"), table_of(table)));
}

std::string curves_section(const ReportData& report) {
  const optim::History& history = report.history;
  std::string figures;
  const auto add = [&](std::string_view name, const std::vector<double>& values) {
    const std::string chart = html::curve(history.step, values);
    if (!chart.empty())
      figures += fmt::format("<figure><figcaption>{}</figcaption>{}</figure>\n", name, chart);
  };
  add("Training loss", history.loss);
  add(report.curve_is_of_network ? "Dev score of the network, before calibration and the linear model"
                                 : "Dev score",
      history.dev_score);
  for (const auto& [name, means] : history.metrics) add(html::escaped(name), means);
  if (figures.empty()) return "";
  return html::section("Training", "By step. If the dev set is large enough to tell, its best model is kept.",
                       fmt::format("<div class=\"row\">\n{}</div>\n", figures));
}

std::string classes_section(std::string_view heading, std::string_view about, const NamedScores& rows,
                            const std::vector<std::string>& unknown = {}) {
  if (rows.empty()) return "";
  std::string table = R"(<table><tr><th>Label<th class="number">Count<th class="number">Precision)"
                      R"(<th class="number">Recall<th class="number">F1<th>)";
  std::vector<std::string> labels(rows.size());
  std::ranges::transform(rows, labels.begin(), &NamedScores::value_type::first);
  labels = html::shortened(labels, 80);
  for (auto shown = labels.begin(); const auto& [label, score] : rows) {
    table += fmt::format(
        "\n"
        R"(<tr><td><bdi>{0}</bdi>{1}<td class="number">{2}<td class="number">{3})"
        R"(<td class="number">{4}<td class="number">{5})"
        R"(<td class="bar"><div style="width:{5}"></div>)",
        html::escaped(*shown++),
        std::ranges::count(unknown, label) > 0 ? "<small>never seen in training</small>" : "", score.count,
        percent(score.precision, 1), percent(score.recall, 1), percent(score.f1, 1));
  }
  return html::section(heading, about, table + "\n</table>\n");
}

std::string confusion_section(const ReportData& report) {
  const NamedScores& classes = report.classes.back().rows;
  std::string about =
      "A row is the expected label and a column the predicted one. Shades follow the share of the row.";
  std::vector<std::size_t> shown = indices<std::size_t>(classes.size());
  if (shown.size() > most_labels_in_matrix) {
    about += fmt::format(" Only the {} most frequent of {} labels are drawn.", most_labels_in_matrix,
                         shown.size());
    const auto rarity = [&](std::size_t i) { return std::pair(-classes[i].second.count, i); };
    std::ranges::sort(shown, {}, rarity);
    shown.resize(most_labels_in_matrix);
  }
  std::vector<std::string> labels(shown.size());
  std::ranges::transform(shown, labels.begin(), [&](std::size_t i) { return classes[i].first; });

  const auto cell_at = [&](Index row, Index column) -> html::Cell {
    const auto cell = report.confusion.find({shown[row], shown[column]});
    if (cell == report.confusion.end()) return {};
    const Index count = cell->second;
    // The square root keeps rare mistakes visible.
    const auto total = static_cast<double>(classes[shown[row]].second.count);
    const double shade = std::sqrt(static_cast<double>(count) / total);
    return {.shade = row == column ? shade : -shade, .value = std::to_string(count)};
  };
  Index largest = 0;
  for (const auto& cell : report.confusion) largest = std::max(largest, cell.second);
  const int count = static_cast<int>(labels.size());
  const int for_digits = 6 * static_cast<int>(std::to_string(largest).size()) + 2;
  const int pixels = std::max({std::min(640 / count, 64), for_digits, html::roomy_cell});
  return html::section("Confusion matrix", about, html::heat_map(labels, labels, pixels, cell_at, 30));
}

/// A text of a mistake, with its words shaded by their weights for the first answer.
std::string shaded(std::string_view text, bool is_pair, const std::vector<WordWeight>& weights) {
  if (weights.empty()) return html::clipped(text, shown_bytes_of_mistake);
  const std::string_view shown = start_of(text, shown_bytes_of_mistake);
  std::string parts;
  for_each_shade(shown, is_pair, weights, weights.front().label, [&](std::string_view part, double shade) {
    const auto opacity = static_cast<int>(std::abs(shade) * 150);
    parts += opacity < 15 ? html::escaped(part)
                          : fmt::format(R"(<span style="background:#{}{:02x}">{}</span>)",
                                        shade > 0 ? "4a86f0" : "e8702e", opacity, html::escaped(part));
  });
  return parts + (shown.size() < text.size() ? "…" : "");
}

std::string mistakes_section(const ReportData::Mistakes& list) {
  auto [heading, about, mistakes, blue_words, word_weights] = list;
  word_weights.resize(mistakes.size());
  if (mistakes.empty()) return html::section(heading, "There are none.", "");
  const bool are_short = std::ranges::all_of(mistakes, [](const auto& mistake) {
    return std::max(mistake.expected.size(), mistake.predicted.size()) <= 60;
  });
  const bool has_lines = mistakes.front().line > 0;
  const bool has_probabilities =
      std::ranges::any_of(mistakes, [](const auto& mistake) { return mistake.probability > 0; });
  std::string table = fmt::format("<table><tr>{}<th>Text<th>Expected<th>Predicted{}",
                                  has_lines ? R"(<th class="number">Line)" : "",
                                  has_probabilities ? R"(<th class="number">Probability)" : "");
  for (auto weights = word_weights.begin(); const auto& mistake : mistakes) {
    std::string text = !mistake.before.empty() || !mistake.after.empty()
                           ? fmt::format("{} <mark>{}</mark> {}", html::clipped(mistake.before, 300),
                                         html::clipped(mistake.text, 100), html::clipped(mistake.after, 300))
                           : shaded(mistake.text, false, *weights);
    if (!mistake.pair.empty()) text += "<br>" + shaded(mistake.pair, true, *weights);
    ++weights;
    const auto answer = [](const std::string& label) {
      return label.empty() ? "–" : html::clipped(label, 600);
    };
    table += "\n<tr>";
    if (has_lines) table += fmt::format(R"(<td class="number">{})", mistake.line);
    table +=
        fmt::format(R"(<td dir="auto">{0}<td dir="auto" class="{1}">{2}<td dir="auto" class="{1} wrong">{3})",
                    text, are_short ? "short" : "", answer(mistake.expected), answer(mistake.predicted));
    if (has_probabilities) table += fmt::format(R"(<td class="number">{})", percent(mistake.probability, 1));
  }

  if (!word_weights.front().empty())
    about += fmt::format(" In the first thousand words, blue ones {}, and orange ones do the opposite.",
                         blue_words);
  return html::section(heading, about, table + "\n</table>\n");
}

}  // namespace
}  // namespace detail

std::string Report::html(std::string_view model, std::string_view data) const {
  using namespace detail;
  const ReportData& report = *data_;
  std::string body = scores_section(report) + comparison_section(report) + weak_spots_section(report) +
                     coverage_section(report) + curves_section(report);
  for (const ReportData::Classes& table : report.classes)
    body += classes_section(table.heading, table.about, table.rows, report.unknown_labels);
  if (!report.confusion.empty()) body += confusion_section(report);
  if (!report.expected.empty()) {
    body += html::section(
        "Predicted against expected",
        "A dot for each text, or for 3,000 of them. Right answers lie on the line. If few values "
        "are expected, the dots are spread sideways.",
        html::scatter(report.expected, report.predicted));
  }
  if (const ReportData::Table& table = report.differences; !table.rows.empty())
    body += html::section(table.heading, "", table_of(table));
  for (const ReportData::Mistakes& mistakes : report.mistakes) body += mistakes_section(mistakes);

  std::string subtitle;
  if (!report.kind.empty())
    subtitle = fmt::format("A {}{}", report.kind, data.empty() ? "." : ", scored on ");
  if (!data.empty())
    subtitle += fmt::format("{}{}.", report.kind.empty() ? "Scored on " : "", html::escaped(data));
  if (!report.mistakes.empty())
    subtitle += " This page quotes texts from that data, so share it only as you would share them.";
  return html::document("Report on " + html::file_name(model), subtitle, body);
}

}  // namespace heed::tasks
