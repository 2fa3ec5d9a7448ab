#include "scores.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "output.hpp"

namespace heed::cli {
namespace {

std::string as_percent(double rate) {
  return fmt::format("{:.2f}%", 100 * rate);
}

const char* items_of(const tasks::Evaluation& scores) {
  return scores.task == "tagger" ? "words" : "texts";
}

void print_class_table(const tasks::Evaluation& scores) {
  int columns = 5;
  for (const auto& label : scores.labels) columns = std::max(columns, std::min(40, columns_of(label)));
  print(fmt::format("\n{}  precision   recall       F1    count\n", padded("label", columns)));
  for (std::size_t i = 0; i < scores.labels.size(); ++i) {
    const tasks::Score& score = scores.classes[i];
    print(fmt::format("{}  {:>9} {:>8} {:>8} {:>8}\n", padded(scores.labels[i], columns),
                      as_percent(score.precision), as_percent(score.recall), as_percent(score.f1),
                      score.count));
  }
}

nlohmann::ordered_json score_as_json(const tasks::Score& score) {
  return {{"precision", score.precision}, {"recall", score.recall}, {"f1", score.f1}, {"count", score.count}};
}

}  // namespace

void print_headline(std::string_view name, const tasks::Evaluation& scores) {
  const std::string spans = scores.spans ? ", span F1 " + as_percent(scores.spans->f1) : "";
  print(fmt::format("{} accuracy {}, macro-F1 {}{} ({} {}, majority baseline {})\n", name,
                    as_percent(scores.accuracy), as_percent(scores.macro_f1), spans, scores.count,
                    items_of(scores), as_percent(scores.majority_baseline)));
}

void print_scores(const tasks::Evaluation& scores) {
  const auto row = [](std::string_view name, double rate, std::string_view more = {}) {
    print(fmt::format("{:<18}{:>8}{}\n", name, as_percent(rate), more));
  };
  const auto accuracy_row = [&](std::string_view name, const std::optional<tasks::Accuracy>& part) {
    if (part && part->count > 0) row(name, part->accuracy, fmt::format("  of {}", part->count));
  };
  const auto f1_row = [&](std::string_view name, const std::optional<tasks::Score>& score) {
    if (!score) return;
    row(name, score->f1,
        fmt::format("  precision {}, recall {}", as_percent(score->precision), as_percent(score->recall)));
  };
  row("accuracy", scores.accuracy, fmt::format("  of {} {}", scores.count, items_of(scores)));
  accuracy_row("  unseen words", scores.unseen);
  accuracy_row("  ambiguous words", scores.ambiguous);
  row("majority baseline", scores.majority_baseline);
  row("macro-F1", scores.macro_f1);
  f1_row("span F1", scores.spans);
  f1_row("raw-text word F1", scores.words);
  row("calibration error", scores.calibration_error);
  print_class_table(scores);
}

nlohmann::ordered_json scores_as_json(const tasks::Evaluation& scores) {
  nlohmann::ordered_json json{{"accuracy", scores.accuracy},
                              {"macro_f1", scores.macro_f1},
                              {"count", scores.count},
                              {"majority_baseline", scores.majority_baseline},
                              {"calibration_error", scores.calibration_error}};
  for (const auto& [name, part] : {std::pair{"unseen", scores.unseen}, {"ambiguous", scores.ambiguous}}) {
    if (part) json[name] = {{"accuracy", part->accuracy}, {"count", part->count}};
  }
  if (scores.spans) json["spans"] = score_as_json(*scores.spans);
  if (scores.words) json["words"] = score_as_json(*scores.words);
  for (std::size_t i = 0; i < scores.labels.size(); ++i) {
    json["classes"][scores.labels[i]] = score_as_json(scores.classes[i]);
  }
  json["unknown_labels"] = scores.unknown_labels;
  return json;
}

void warn_about(std::string_view data, const tasks::Evaluation& scores) {
  if (!scores.unknown_labels.empty()) {
    constexpr std::size_t most = 10;
    std::string names;
    for (std::size_t i = 0; i < std::min(most, scores.unknown_labels.size()); ++i) {
      names += fmt::format("{}'{}'", i > 0 ? ", " : "", scores.unknown_labels[i]);
    }
    warn(fmt::format("{} has labels unknown to the model, which count as mistakes: {}{}", data, names,
                     scores.unknown_labels.size() > most ? ", ..." : ""));
  }
  for (std::size_t i = 0; i < scores.labels.size(); ++i) {
    // A label's precision equals its share of the data, with full recall, only if it is always the answer.
    const tasks::Score& score = scores.classes[i];
    const double share = static_cast<double>(score.count) / static_cast<double>(scores.count);
    if (score.recall == 1 && score.precision == share && share < 1) {
      warn(fmt::format("the model predicts one class only, '{}', on {}; try more epochs or --class-weights",
                       scores.labels[i], data));
    }
  }
}

}  // namespace heed::cli
