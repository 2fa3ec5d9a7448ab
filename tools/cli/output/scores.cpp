#include "scores.hpp"

#include <fmt/ranges.h>
#include <cmath>

#include <algorithm>

namespace heed::cli {
namespace {

std::string as_percent(double rate) {
  return fmt::format("{:.2f}%", 100 * rate);
}

std::string score_row(std::string_view name, std::string_view value, std::string_view more = {}) {
  return fmt::format("{:<18}{:>8}{}{}\n", name, value, more.empty() ? "" : "  ", more);
}

std::string as_range(const tasks::Interval& interval, const auto& write) {
  return fmt::format("95% interval {} to {}", write(interval.low), write(interval.high));
}

void add_interval(Json& json, const char* of, const tasks::Interval& interval) {
  json["interval"] = {interval.low, interval.high};
  json["interval_of"] = of;
}

/// By leaving out a twentieth of the pairs at a time.
tasks::Interval interval_of_bleu(const tasks::TranslationEvaluation& evaluation) {
  const std::vector<datasets::TextPair>& pairs = evaluation.pairs;
  const std::size_t groups = std::min<std::size_t>(pairs.size(), 20);
  if (groups < 2) return {0, 100};
  double squares = 0;
  for (std::size_t group = 0; group < groups; ++group) {
    std::vector<std::string> expected;
    std::vector<std::string> predicted;
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      if (i % groups == group) continue;
      expected.push_back(pairs[i].target);
      predicted.push_back(evaluation.translations[i].text);
    }
    squares += std::pow(datasets::bleu(expected, predicted).score - evaluation.bleu.score, 2);
  }
  const double reach = 2.093 * std::sqrt(squares * (1 - (1 / static_cast<double>(groups))));  // Student's t
  return {std::max(0.0, evaluation.bleu.score - reach), std::min(100.0, evaluation.bleu.score + reach)};
}

std::string class_table(std::string_view heading, const NamedScores& rows) {
  if (rows.empty()) return "";
  int columns = static_cast<int>(heading.size());
  for (const auto& [label, score] : rows) columns = std::max(columns, std::min(40, fit(label).columns));
  std::string table = fmt::format("\n{}  precision   recall       F1    count\n", padded(heading, columns));
  for (const auto& [label, score] : rows) {
    table += fmt::format("{}  {:>9} {:>8} {:>8} {:>8}\n", padded(label, columns), as_percent(score.precision),
                         as_percent(score.recall), as_percent(score.f1), score.count);
  }
  return table;
}

std::string scores_as_table(const tasks::Evaluation& scores) {
  const auto accuracy_row = [](std::string_view name, const std::optional<tasks::Accuracy>& part) {
    if (!part || part->count == 0) return std::string();
    return score_row(name, as_percent(part->accuracy), fmt::format("of {}", part->count));
  };
  const std::string range = "; " + as_range(scores.interval, as_percent);
  const auto f1_row = [](std::string_view name, const std::optional<tasks::Score>& score,
                         std::string_view more = {}) {
    if (!score) return std::string();
    return score_row(name, as_percent(score->f1),
                     fmt::format("precision {}, recall {}{}", as_percent(score->precision),
                                 as_percent(score->recall), more));
  };
  return f1_row("micro-F1", scores.micro, range) +
         score_row(scores.micro ? "all labels right" : "accuracy", as_percent(scores.accuracy),
                   fmt::format("of {} {}{}", scores.count, items_of(scores),
                               scores.micro || scores.spans ? "" : range)) +
         accuracy_row("  unseen words", scores.unseen) + accuracy_row("  ambiguous words", scores.ambiguous) +
         score_row("majority baseline", as_percent(scores.majority_baseline),
                   scores.micro ? "micro-F1" : "") +
         score_row("macro-F1", as_percent(scores.macro_f1)) + f1_row("span F1", scores.spans, range) +
         f1_row("raw-text word F1", scores.words) +
         score_row("calibration error", as_percent(scores.calibration_error)) +
         class_table("type", {scores.span_types.begin(), scores.span_types.end()}) +
         class_table("label", classes_of(scores));
}

Json score_as_json(const tasks::Score& score) {
  return {{"precision", score.precision}, {"recall", score.recall}, {"f1", score.f1}, {"count", score.count}};
}

Json classes_as_json(const NamedScores& rows) {
  Json::object_t classes;  // appended to, as it finds a key by a linear search
  for (const auto& [label, score] : rows) classes.emplace_back(label, score_as_json(score));
  return classes;
}

Json scores_as_json(const tasks::Evaluation& scores) {
  Json json{{"accuracy", scores.accuracy},
            {"macro_f1", scores.macro_f1},
            {"count", scores.count},
            {"majority_baseline", scores.majority_baseline},
            {"calibration_error", scores.calibration_error}};
  for (const auto& [name, part] : {std::pair{"unseen", scores.unseen}, {"ambiguous", scores.ambiguous}}) {
    if (part) json[name] = {{"accuracy", part->accuracy}, {"count", part->count}};
  }
  add_interval(json, scores.micro ? "micro_f1" : scores.spans ? "span_f1" : "accuracy", scores.interval);
  if (scores.micro) {
    json["micro_f1"] = scores.micro->f1;
    json["micro"] = score_as_json(*scores.micro);
  }
  if (scores.spans) json["spans"] = score_as_json(*scores.spans);
  if (scores.words) json["words"] = score_as_json(*scores.words);
  if (scores.spans)
    json["span_types"] = classes_as_json({scores.span_types.begin(), scores.span_types.end()});
  json["classes"] = classes_as_json(classes_of(scores));
  json["unknown_labels"] = scores.unknown_labels;
  return json;
}

void warn_about(std::string_view data, const tasks::Evaluation& scores) {
  if (!scores.unknown_labels.empty()) {
    const auto named =
        std::span(scores.unknown_labels).first(std::min<std::size_t>(10, scores.unknown_labels.size()));
    warn(fmt::format("{} has labels unknown to the model, which count as mistakes: '{}'{}", data,
                     fmt::join(named, "', '"), named.size() < scores.unknown_labels.size() ? ", ..." : ""));
  }
  for (std::size_t i = 0; i < scores.labels.size() && !scores.micro; ++i) {
    // A label's precision equals its share of the data, with full recall, only if it is always the answer.
    const tasks::Score& score = scores.classes[i];
    const double share = static_cast<double>(score.count) / static_cast<double>(scores.count);
    if (score.recall == 1 && score.precision == share && share < 1) {
      warn(fmt::format("the model predicts one class only, '{}', on {}; try more epochs or --class-weights",
                       scores.labels[i], data));
    }
  }
}

}  // namespace

Scores scores_of(const Scored& scored, const tasks::Evaluation& evaluation) {
  warn_about(scored.data, evaluation);
  const std::string spans = evaluation.spans ? ", span F1 " + as_percent(evaluation.spans->f1) : "";
  return {.headline = fmt::format("{} {}, macro-F1 {}{} ({} {}, majority baseline {})",
                                  evaluation.micro ? "micro-F1" : "accuracy",
                                  as_percent(evaluation.micro ? evaluation.micro->f1 : evaluation.accuracy),
                                  as_percent(evaluation.macro_f1), spans, evaluation.count,
                                  items_of(evaluation), as_percent(evaluation.majority_baseline)),
          .table = scores_as_table(evaluation),
          .json = scores_as_json(evaluation),
          .page = report_page(scored, evaluation)};
}

Scores scores_of(const Scored& scored, const tasks::ParserEvaluation& evaluation) {
  Scores scores{.json = {{"count", evaluation.count}}, .page = report_page(scored, evaluation)};
  for (const auto& [name, value] : scores_in(evaluation)) {
    std::string key = name;
    std::ranges::transform(key, key.begin(), [](unsigned char letter) { return std::tolower(letter); });
    const bool is_headline = name == evaluation.headline;
    scores.json[key] = value;
    if (is_headline) add_interval(scores.json, key.c_str(), evaluation.interval);
    scores.headline += fmt::format("{}{} {}", scores.headline.empty() ? "" : ", ", name, as_percent(value));
    scores.table += score_row(name, as_percent(value),
                              is_headline ? fmt::format("of {} words; {}", evaluation.count,
                                                        as_range(evaluation.interval, as_percent))
                                          : "");
  }
  const NamedScores relations(evaluation.relations.begin(), evaluation.relations.end());
  if (!relations.empty()) scores.json["relations"] = classes_as_json(relations);
  scores.headline += fmt::format(" ({} words)", evaluation.count);
  scores.table += class_table("relation", relations);
  return scores;
}

Scores scores_of(const Scored& scored, const tasks::RegressionEvaluation& evaluation) {
  const auto correlation = [](double value) { return fmt::format("{:.4f}", value); };
  const auto amount = [](double value) { return fmt::format("{:.4g}", value); };
  Json json{{"pearson", evaluation.pearson}, {"spearman", evaluation.spearman},
            {"rmse", evaluation.rmse},       {"mae", evaluation.mae},
            {"count", evaluation.count},     {"baseline_rmse", evaluation.baseline_rmse}};
  add_interval(json, "pearson", evaluation.interval);
  return {.headline =
              fmt::format("Pearson {:.4f}, Spearman {:.4f}, RMSE {:.4g} ({} texts, RMSE of the mean {:.4g})",
                          evaluation.pearson, evaluation.spearman, evaluation.rmse, evaluation.count,
                          evaluation.baseline_rmse),
          .table = score_row("Pearson", correlation(evaluation.pearson),
                             fmt::format("of {} texts; {}", evaluation.count,
                                         as_range(evaluation.interval, correlation))) +
                   score_row("Spearman", correlation(evaluation.spearman)) +
                   score_row("RMSE", amount(evaluation.rmse),
                             fmt::format("{} for always the mean", amount(evaluation.baseline_rmse))) +
                   score_row("MAE", amount(evaluation.mae)),
          .json = std::move(json),
          .page = report_page(scored, evaluation)};
}

Scores scores_of(const Scored& scored, const tasks::TranslationEvaluation& evaluation) {
  const datasets::Bleu& bleu = evaluation.bleu;
  const Index cut_short = std::ranges::count(evaluation.translations, true, &tasks::Translation::cut_short);
  warn_of_length_limit(cut_short);
  const tasks::Interval interval = interval_of_bleu(evaluation);
  const auto points = [](double value) { return fmt::format("{:.2f}", value); };
  std::string table = score_row("BLEU", points(bleu.score),
                                fmt::format("of {} pairs, tokenised as {}; {}", evaluation.count,
                                            bleu.tokenizer, as_range(interval, points)));
  for (std::size_t i = 0; i < bleu.precisions.size(); ++i) {
    table += score_row(fmt::format("{}-gram precision", i + 1), as_percent(bleu.precisions[i]));
  }
  table += score_row("brevity penalty", fmt::format("{:.3f}", bleu.brevity_penalty),
                     fmt::format("{} words for {}", bleu.predicted_words, bleu.expected_words));
  Scores scores{.headline = fmt::format("BLEU {:.2f} ({} pairs)", bleu.score, evaluation.count),
                .table = table,
                .json = {{"bleu", bleu.score},
                         {"bleu_tokenizer", bleu.tokenizer},
                         {"count", evaluation.count},
                         {"precisions", bleu.precisions},
                         {"brevity_penalty", bleu.brevity_penalty},
                         {"predicted_words", bleu.predicted_words},
                         {"expected_words", bleu.expected_words},
                         {"cut_short", cut_short}},
                .page = report_page(scored, evaluation)};
  add_interval(scores.json, "bleu", interval);
  return scores;
}

Scores scores_of(const Scored& scored, const tasks::MaskedLmEvaluation& evaluation) {
  const auto& [count, accuracy, loss, perplexity, interval] = evaluation;
  Scores scores{
      .headline = fmt::format("accuracy {}, perplexity {:.2f} ({} masked pieces)", as_percent(accuracy),
                              perplexity, count),
      .table = score_row("accuracy", as_percent(accuracy),
                         fmt::format("of {} masked pieces; {}", count, as_range(interval, as_percent))) +
               score_row("loss", fmt::format("{:.3f}", loss)) +
               score_row("perplexity", fmt::format("{:.2f}", perplexity)),
      .json = {{"accuracy", accuracy}, {"count", count}, {"loss", loss}, {"perplexity", perplexity}},
      .page = report_page(scored, evaluation)};
  add_interval(scores.json, "accuracy", interval);
  return scores;
}

void warn_of_length_limit(Index translations_cut_short) {
  if (translations_cut_short == 0) return;
  warn(fmt::format("translations cut short by the length limit: {}; --length-limit sets it",
                   translations_cut_short));
}

}  // namespace heed::cli
