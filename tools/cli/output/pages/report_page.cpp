#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "../../tasks/traits.hpp"
#include "../reasons.hpp"
#include "charts.hpp"
#include "html.hpp"
#include "pages.hpp"

namespace heed::cli {
namespace {

constexpr std::size_t most_labels_in_matrix = 60;
constexpr std::size_t most_translations = 50;

std::string score_tile(std::string_view name, std::string_view value) {
  return fmt::format("<div class=\"score\"><b>{}</b><small>{}</small></div>\n", value, name);
}

std::string tiles_section(Index count, std::string_view items, std::string_view tiles,
                          bool has_interval = true) {
  const char* about = has_interval ? " In brackets is a 95% interval." : "";
  return html::section("Scores", fmt::format("Over {} {}.{}", count, items, about),
                       fmt::format("<div class=\"row\">\n{}</div>\n", tiles));
}

std::string in_brackets(const tasks::Interval& interval) {
  return fmt::format(" ({} to {})", html::percent(interval.low), html::percent(interval.high));
}

std::string scores_section(const tasks::Evaluation& evaluation) {
  const std::string range = in_brackets(evaluation.interval);
  std::string tiles =
      evaluation.micro ? score_tile("micro F1" + range, html::percent(evaluation.micro->f1)) : "";
  tiles += score_tile(evaluation.micro ? "all labels right" : "accuracy" + (evaluation.spans ? "" : range),
                      html::percent(evaluation.accuracy));
  tiles += score_tile("macro F1", html::percent(evaluation.macro_f1));
  if (evaluation.spans) tiles += score_tile("span F1" + range, html::percent(evaluation.spans->f1));
  if (evaluation.words) tiles += score_tile("word splitting F1", html::percent(evaluation.words->f1));
  const auto add_part = [&](std::string_view kind, const std::optional<tasks::Accuracy>& part) {
    if (!part || part->count == 0) return;
    tiles += score_tile(fmt::format("on {} {} words", part->count, kind), html::percent(part->accuracy));
  };
  add_part("unseen", evaluation.unseen);
  add_part("ambiguous", evaluation.ambiguous);
  tiles += score_tile("majority baseline", html::percent(evaluation.majority_baseline));
  tiles += score_tile("calibration error", fmt::format("{:.3f}", evaluation.calibration_error));
  return tiles_section(evaluation.count, items_of(evaluation), tiles);
}

std::string curves_section(const tasks::History& history) {
  std::string figures;
  const auto add = [&](std::string_view name, const std::vector<double>& values) {
    const std::string chart = html::curve(history.step, values);
    if (!chart.empty())
      figures += fmt::format("<figure><figcaption>{}</figcaption>{}</figure>\n", name, chart);
  };
  add("Training loss", history.loss);
  add("Dev score", history.dev_score);
  if (figures.empty()) return "";
  return html::section("Training", "By step. If the dev set is large enough to tell, its best model is kept.",
                       fmt::format("<div class=\"row\">\n{}</div>\n", figures));
}

std::string classes_section(std::string_view heading, std::string_view about, const NamedScores& rows,
                            const std::vector<std::string>& unknown = {}) {
  if (rows.empty()) return "";
  std::string table = R"(<table><tr><th>Label<th class="number">Count<th class="number">Precision)"
                      R"(<th class="number">Recall<th class="number">F1<th>)";
  for (const auto& [label, score] : rows) {
    table += fmt::format(
        "\n"
        R"(<tr><td><bdi>{0}</bdi>{1}<td class="number">{2}<td class="number">{3})"
        R"(<td class="number">{4}<td class="number">{5})"
        R"(<td class="bar"><div style="width:{5}"></div>)",
        html::clipped(label, 80),
        std::ranges::count(unknown, label) > 0 ? "<small>never seen in training</small>" : "", score.count,
        html::percent(score.precision), html::percent(score.recall), html::percent(score.f1));
  }
  return html::section(heading, about, table + "\n</table>\n");
}

std::string confusion_section(const tasks::Evaluation& evaluation) {
  std::string about =
      "A row is the expected label and a column the predicted one. Shades follow the share of the row.";
  std::vector<std::size_t> shown(evaluation.labels.size());
  std::iota(shown.begin(), shown.end(), 0);
  if (shown.size() > most_labels_in_matrix) {
    about += fmt::format(" Only the {} most frequent of {} labels are drawn.", most_labels_in_matrix,
                         shown.size());
    const auto rarity = [&](std::size_t i) { return std::pair(-evaluation.classes[i].count, i); };
    std::ranges::sort(shown, {}, rarity);
    shown.resize(most_labels_in_matrix);
  }
  std::vector<std::string> labels(shown.size());
  std::ranges::transform(shown, labels.begin(), [&](std::size_t i) { return evaluation.labels[i]; });

  const auto cell_at = [&](Index row, Index column) -> html::Cell {
    const auto cell = evaluation.confusion.find({shown[row], shown[column]});
    if (cell == evaluation.confusion.end()) return {};
    const Index count = cell->second;
    // The square root keeps rare mistakes visible.
    const auto total = static_cast<double>(evaluation.classes[shown[row]].count);
    const double shade = std::sqrt(static_cast<double>(count) / total);
    return {.shade = row == column ? shade : -shade, .value = std::to_string(count)};
  };
  Index largest = 0;
  for (const auto& cell : evaluation.confusion) largest = std::max(largest, cell.second);
  const int count = static_cast<int>(labels.size());
  const int for_digits = 6 * static_cast<int>(std::to_string(largest).size()) + 2;
  const int pixels = std::max({std::min(640 / count, 64), for_digits, html::roomy_cell});
  return html::section("Confusion matrix", about, html::heat_map(labels, labels, pixels, cell_at));
}

/// A text of a mistake, with its words shaded by how they speak for the first answer.
std::string shaded(std::string_view text, bool is_pair, const std::vector<tasks::Reason>& reasons) {
  if (reasons.empty()) return html::clipped(text, shown_bytes_of_mistake);
  const std::string_view shown = start_of(text, shown_bytes_of_mistake);
  std::string parts;
  for_each_shade(shown, is_pair, reasons, reasons.front().label, [&](std::string_view part, double shade) {
    const auto opacity = static_cast<int>(std::abs(shade) * 150);
    parts += opacity < 15 ? html::escaped(part)
                          : fmt::format(R"(<span style="background:#{}{:02x}">{}</span>)",
                                        shade > 0 ? "4a86f0" : "e8702e", opacity, html::escaped(part));
  });
  return parts + (shown.size() < text.size() ? "…" : "");
}

/// `order` says which come first, and `meaning` what a blue word does.
std::string mistakes_section(const std::vector<tasks::Mistake>& mistakes, bool are_words, std::string order,
                             std::string_view meaning, std::string_view heading = "Mistakes") {
  if (mistakes.empty()) return html::section(heading, "There are none.", "");
  const bool has_lines = mistakes.front().line > 0;
  const bool has_chances =
      std::ranges::any_of(mistakes, [](const auto& mistake) { return mistake.probability > 0; });
  std::string table = fmt::format("<table><tr>{}<th>Text<th>Expected<th>Predicted{}",
                                  has_lines ? R"(<th class="number">Line)" : "",
                                  has_chances ? R"(<th class="number">Probability)" : "");
  for (const auto& mistake : mistakes) {
    std::string text = are_words
                           ? fmt::format("{} <mark>{}</mark> {}", html::clipped(mistake.before, 300),
                                         html::clipped(mistake.text, 100), html::clipped(mistake.after, 300))
                           : shaded(mistake.text, false, mistake.reasons);
    if (!mistake.pair.empty()) text += "<br>" + shaded(mistake.pair, true, mistake.reasons);
    const auto answer = [](const std::string& label) {
      return label.empty() ? "–" : html::clipped(label, 60);
    };
    table += "\n<tr>";
    if (has_lines) table += fmt::format(R"(<td class="number">{})", mistake.line);
    table += fmt::format(R"(<td dir="auto">{}<td class="short">{}<td class="short wrong">{})", text,
                         answer(mistake.expected), answer(mistake.predicted));
    if (has_chances) table += fmt::format(R"(<td class="number">{})", html::percent(mistake.probability));
  }
  order += " Wrong labels in the data tend to turn up here.";
  if (!mistakes.front().reasons.empty())
    order +=
        fmt::format(" In the first thousand words, blue ones {}, and orange ones do the opposite.", meaning);
  return html::section(heading, order, table + "\n</table>\n");
}

std::string spans_sections(const tasks::Evaluation& evaluation) {
  if (!evaluation.spans) return "";
  return classes_section("Spans by type", "A span is right if both its words and its type are.",
                         {evaluation.span_types.begin(), evaluation.span_types.end()}) +
         mistakes_section(evaluation.missed_spans, true,
                          "In the data, but not found as such. Those where the model is surest of its own "
                          "tags come first.",
                          "", "Missed spans") +
         mistakes_section(evaluation.spurious_spans, true,
                          "Found, but not in the data as such. The most confident first.", "",
                          "Spurious spans");
}

std::string translations_section(std::span<const tasks::Translation> translations,
                                 std::span<const datasets::TextPair> pairs) {
  const std::size_t count = std::min(pairs.size(), most_translations);
  std::string table = "<table><tr><th>Source<th>Expected<th>Predicted";
  for (std::size_t i = 0; i < count; ++i) {
    table += fmt::format(
        "\n"
        R"(<tr><td dir="auto">{}<td dir="auto">{}<td dir="auto">{}{})",
        html::clipped(pairs[i].source, 600), html::clipped(pairs[i].target, 600),
        html::clipped(translations[i].text, 600),
        translations[i].cut_short ? "<small>cut short by the length limit</small>" : "");
  }
  return html::section("Translations", fmt::format("The first {}.", count), table + "\n</table>\n");
}

std::string report_document(const Scored& scored, std::string_view task, const std::string& scores,
                            const std::string& details) {
  return html::document(
      "Report on " + html::file_name(scored.model),
      task.empty()
          ? ""
          : fmt::format(
                "A {}, scored on {}.{}", task, html::escaped(scored.data),
                details.empty()
                    ? ""
                    : " This page quotes texts from that data, so share it only as you would share them."),
      scores + curves_section(scored.history) + details);
}

}  // namespace

const char* items_of(const tasks::Evaluation& evaluation) {
  return has_trait(evaluation.task, Trait::tags_words) ? "words" : "texts";
}

NamedScores classes_of(const tasks::Evaluation& evaluation) {
  NamedScores rows;
  for (std::size_t i = 0; i < evaluation.labels.size(); ++i)
    rows.emplace_back(evaluation.labels[i], evaluation.classes[i]);
  return rows;
}

std::vector<std::pair<std::string, double>> scores_in(const tasks::ParserEvaluation& evaluation) {
  std::vector<std::pair<std::string, double>> scores;
  for (const auto& [name, score] : {std::pair{"tokens", evaluation.tokens},
                                    {"sentences", evaluation.sentences},
                                    {"words", evaluation.words},
                                    {"UPOS", evaluation.upos},
                                    {"XPOS", evaluation.xpos},
                                    {"features", evaluation.features},
                                    {"lemmas", evaluation.lemmas},
                                    {"UAS", evaluation.uas},
                                    {"LAS", evaluation.las}}) {
    if (score) scores.emplace_back(name, *score);
  }
  return scores;
}

std::string report_page(const Scored& scored) {
  return report_document(scored, "", "", "");
}

std::string report_page(const Scored& scored, const tasks::Evaluation& evaluation) {
  return report_document(
      scored, evaluation.micro ? "multi-label classifier" : html::escaped(evaluation.task),
      scores_section(evaluation),
      spans_sections(evaluation) +
          classes_section("Classes", "", classes_of(evaluation), evaluation.unknown_labels) +
          (evaluation.micro ? "" : confusion_section(evaluation)) +
          mistakes_section(
              evaluation.mistakes, has_trait(evaluation.task, Trait::tags_words), "The most confident first.",
              evaluation.micro ? "speak for the likeliest label" : "speak for the predicted label"));
}

std::string report_page(const Scored& scored, const tasks::ParserEvaluation& evaluation) {
  std::string tiles;
  for (const auto& [name, value] : scores_in(evaluation))
    tiles += score_tile(name == evaluation.headline ? name + in_brackets(evaluation.interval) : name,
                        html::percent(value));
  const std::string details =
      classes_section("Relations", "A word is right if both its head and its relation are.",
                      {evaluation.relations.begin(), evaluation.relations.end()}) +
      (evaluation.las
           ? mistakes_section(evaluation.mistakes, true, "The first wrong attachment of each sentence.", "")
           : "");
  return report_document(scored, "parser",
                         tiles_section(evaluation.count, "words", tiles, !evaluation.headline.empty()),
                         details);
}

std::string report_page(const Scored& scored, const tasks::RegressionEvaluation& evaluation) {
  const auto tile = [](const std::string& name, double value) {
    return score_tile(name, fmt::format("{:.3g}", value));
  };
  const std::string tiles =
      tile(fmt::format("Pearson ({:.3f} to {:.3f})", evaluation.interval.low, evaluation.interval.high),
           evaluation.pearson) +
      tile("Spearman", evaluation.spearman) + tile("RMSE", evaluation.rmse) + tile("MAE", evaluation.mae) +
      tile("RMSE of the mean", evaluation.baseline_rmse);
  const std::string plot =
      html::section("Predicted against expected",
                    "A dot for each text, or for 3,000 of them. Right answers lie on the line. If few values "
                    "are expected, the dots are spread sideways.",
                    html::scatter(evaluation.expected, evaluation.predicted));
  return report_document(
      scored, "regressor", tiles_section(evaluation.count, "texts", tiles),
      plot + mistakes_section(evaluation.mistakes, false, "The largest first.", "raise the value"));
}

std::string report_page(const Scored& scored, const tasks::TranslationEvaluation& evaluation) {
  const datasets::Bleu& bleu = evaluation.bleu;
  std::string tiles = score_tile(fmt::format("BLEU ({})", bleu.tokenizer), fmt::format("{:.2f}", bleu.score));
  for (std::size_t i = 0; i < bleu.precisions.size(); ++i) {
    tiles += score_tile(fmt::format("{}-gram precision", i + 1), html::percent(bleu.precisions[i]));
  }
  tiles += score_tile("brevity penalty", fmt::format("{:.3f}", bleu.brevity_penalty));
  return report_document(scored, "translator",
                         tiles_section(evaluation.count, "pairs", tiles, /*has_interval=*/false),
                         translations_section(evaluation.translations, evaluation.pairs));
}

std::string report_page(const Scored& scored, const tasks::MaskedLmEvaluation& evaluation) {
  const std::string tiles = score_tile("accuracy", html::percent(evaluation.accuracy)) +
                            score_tile("loss", fmt::format("{:.3f}", evaluation.loss)) +
                            score_tile("perplexity", fmt::format("{:.2f}", evaluation.perplexity));
  return report_document(scored, "masked language model",
                         tiles_section(evaluation.count, "masked pieces", tiles, /*has_interval=*/false), "");
}

}  // namespace heed::cli
