// Paired tests of two classifiers. Only the texts on which they differ tell them apart.

#include <heed/datasets/split.hpp>
#include <heed/tasks/detail/classifier/evaluation.hpp>
#include <heed/tasks/detail/updates/labels.hpp>

namespace heed::tasks::detail {
namespace {

/// The right label of a text, and the answers of the model and of its rival.
struct Outcome {
  Id truth;
  std::array<Id, 2> answers;
};

/// McNemar's exact test: the chance that a fair coin splits the texts that just one gets right so unevenly.
double mcnemar_p(Index wins, Index losses) {
  const auto all = static_cast<double>(wins + losses);
  double log_term = -all * std::log(2.0);
  double tail = 0;
  for (Index k = 0; k <= std::min(wins, losses); ++k) {
    tail += std::exp(log_term);
    log_term += std::log((all - static_cast<double>(k)) / static_cast<double>(k + 1));
  }
  return std::min(1.0, 2 * tail);
}

using LabelMatches = std::array<std::vector<datasets::Matches>, 2>;

void count_outcome(const Outcome& outcome, bool is_swapped, LabelMatches& matches) {
  for (const int side : {0, 1}) {
    const Id answer = outcome.answers[is_swapped ? 1 - side : side];
    ++matches[side][outcome.truth].expected;
    matches[side][answer] += {0, 1, answer == outcome.truth ? 1 : 0};
  }
}

double macro_f1_of(const std::vector<datasets::Matches>& labels) {
  double sum = 0;
  double used = 0;
  for (const datasets::Matches& matches : labels) {
    sum += matches.f1();
    used += matches.expected + matches.predicted > 0 ? 1 : 0;
  }
  return sum / used;
}

/// The macro-F1 of both, and the chance of so wide a gap if each text's two answers are swapped at random.
std::array<double, 3> compare_macro_f1(const std::vector<Outcome>& outcomes, Id labels) {
  constexpr int rounds = 1'999;
  LabelMatches shared{std::vector<datasets::Matches>(labels), std::vector<datasets::Matches>(labels)};
  std::vector<Outcome> differing;
  for (const Outcome& outcome : outcomes) {
    outcome.answers[0] == outcome.answers[1] ? count_outcome(outcome, false, shared)
                                             : differing.push_back(outcome);
  }
  Random random(1);
  const auto scores = [&](bool shuffles) {
    LabelMatches matches = shared;
    for (const Outcome& outcome : differing)
      count_outcome(outcome, shuffles && random.next() % 2 == 0, matches);
    return std::pair(macro_f1_of(matches[0]), macro_f1_of(matches[1]));
  };
  const auto [own, rivals] = scores(false);
  double as_wide = 1;
  for (int round = 0; round < rounds; ++round) {
    const auto [first, second] = scores(true);
    as_wide += std::abs(first - second) >= std::abs(own - rivals) - 1e-12 ? 1 : 0;
  }
  return {own, rivals, as_wide / (rounds + 1)};
}

/// The ids in `labels` of the rival's labels, whatever their case. Those that it alone has are added.
std::vector<Id> match_rival_labels(const datasets::Vocabulary& rivals, datasets::Vocabulary& labels) {
  std::map<std::uint64_t, Id> by_name;
  for (Id id = 0; id < labels.size(); ++id) by_name[datasets::detail::text_hash(labels[id])] = id;
  const Id known = labels.size();
  std::vector<Id> ids;
  for (const std::string& label : rivals.entries()) {
    const auto found = by_name.find(datasets::detail::text_hash(label));
    ids.push_back(labels.contains(label) || found == by_name.end() ? labels.add(label) : found->second);
  }
  if (std::ranges::min(ids) >= known) {
    throw Error("the other model's labels ({}) are none of this one's ({}), so the two cannot be compared",
                some_of(rivals.entries()), some_of(std::span(labels.entries()).first(known)));
  }
  return ids;
}

/// Adds one score's verdict to the report, and returns it as JSON.
Json add_verdict(std::string_view name, double own, double rivals, double p, ReportData& report) {
  const bool is_clear = p < 0.05;
  report.verdicts.push_back(fmt::format("{} {} against {}: {} (p = {:.2g})", name, percent(own),
                                        percent(rivals),
                                        !is_clear      ? "the difference is within noise"
                                        : own > rivals ? "this model is better, beyond noise"
                                                       : "the other model is better, beyond noise",
                                        p));
  return {{"other", rivals},
          {"p_value", p},
          {"better", !is_clear ? Json() : Json(own > rivals ? "this" : "other")}};
}

}  // namespace

void add_comparison(const ClassifierModel& model, Examples examples, const std::vector<Answer>& answers,
                    const EvaluationPlan& plan, ReportData& report) {
  const ClassifierModel& rival = *plan.rival;
  if (rival.reads_pairs != model.reads_pairs)
    throw Error("one of the two models reads pairs of texts, and the other single ones");
  datasets::Vocabulary labels = model.labels;
  for (const datasets::TextExample& example : examples) labels.add(example.labels[0]);
  const std::vector<Id> ids = match_rival_labels(rival.labels, labels);

  std::vector<Outcome> outcomes;
  std::array<Index, 2> right{};
  std::array<Index, 2> alone_right{};
  Json differences = Json::array();
  ReportData::Table table{"Where they differ", {"Line", "Expected", "This model", "The other", "Text"}};
  rival.predict(views_of(examples), plan.input, [&](std::size_t i, const std::vector<double>& all) {
    const datasets::TextExample& example = examples[i];
    const auto [truth, both] = outcomes.emplace_back(Outcome{
        labels.id(example.labels[0]), {answers[i].label, ids[rival.rule.ranked(all, 1).front().label]}});
    for (const int side : {0, 1}) {
      right[side] += both[side] == truth ? 1 : 0;
      alone_right[side] += both[side] == truth && both[0] != both[1] ? 1 : 0;
    }
    if (both[0] == both[1]) return;
    differences.push_back({{"line", example.line},
                           {"text", example.text},
                           {"expected", labels[truth]},
                           {"this", labels[both[0]]},
                           {"other", labels[both[1]]}});
    if (!example.pair.empty()) differences.back()["pair"] = example.pair;
    const Fitted text = fit(example.pair.empty() ? example.text : example.text + " | " + example.pair, 200);
    if (table.rows.size() < 200)
      table.rows.push_back({std::to_string(example.line), labels[truth], labels[both[0]], labels[both[1]],
                            text.text + (text.is_cut ? "…" : "")});
  });

  using datasets::detail::rate_of;
  const auto [own_f1, rivals_f1, p_of_f1] = compare_macro_f1(outcomes, labels.size());
  Json against;
  against["accuracy"] =
      add_verdict("accuracy", rate_of(right[0], report.count), rate_of(right[1], report.count),
                  mcnemar_p(alone_right[0], alone_right[1]), report);
  against["macro_f1"] = add_verdict("macro-F1", own_f1, rivals_f1, p_of_f1, report);
  report.verdicts.push_back(
      fmt::format("they differ on {} texts: {} only this model gets right, and {} only the other",
                  differences.size(), alone_right[0], alone_right[1]));
  if (table.rows.size() < differences.size())
    table.heading += fmt::format(": the first {} of {}", table.rows.size(), differences.size());
  against["only_this_right"] = alone_right[0];
  against["only_other_right"] = alone_right[1];
  against["differences"] = std::move(differences);
  report.json["against"] = std::move(against);
  report.differences = std::move(table);
}

}  // namespace heed::tasks::detail
