#include <fmt/ranges.h>

#include <heed/core/ranks.hpp>
#include <heed/tasks/audit.hpp>
#include <heed/tasks/detail/classifier/model.hpp>
#include <heed/tasks/detail/multi_label/model.hpp>
#include <heed/tasks/detail/regressor/model.hpp>
#include <heed/tasks/detail/tagger/model.hpp>
#include <heed/tasks/detail/texts/training_texts.hpp>
#include <heed/tasks/detail/training/folds.hpp>

namespace heed::tasks {
namespace {

using datasets::TaggedSentence;
using datasets::TextExample;

/// An audit as it is gathered, a fold at a time.
class Findings {
 public:
  void score(const Report& report, std::initializer_list<const char*> names) {
    audit.scores.resize(names.size());
    for (auto folds = audit.scores.begin(); const char* name : names) {
      folds->first = name;
      (folds++)->second.push_back(report[name]);
    }
  }

  void suspect(double doubt, Mistake mistake) { suspects_.emplace_back(doubt, std::move(mistake)); }
  void suspect(double doubt, const TextExample& example, std::string given, std::string suggested,
               double probability) {
    suspect(doubt, {.text = example.text,
                    .expected = std::move(given),
                    .predicted = std::move(suggested),
                    .probability = probability,
                    .pair = example.pair,
                    .line = example.line});
  }

  Audit finish() {
    std::ranges::sort(suspects_, {},
                      [](const auto& entry) { return std::pair(-entry.first, entry.second.line); });
    for (auto& [doubt, mistake] : suspects_) audit.suspects.push_back(std::move(mistake));
    return std::move(audit);
  }

  Audit audit;

 private:
  std::vector<std::pair<double, Mistake>> suspects_;
};

/// `judge(train, held_out, options, findings)` does one fold.
template <class Example>
Audit cross_validate(std::span<const Example> examples, int folds, TrainOptions options, const auto& judge) {
  const std::vector<std::vector<std::size_t>> groups = detail::copies_in(examples);
  if (folds < 2 || folds > std::ssize(groups))
    throw Error("audit: {} folds do not suit {} different texts", folds, groups.size());
  Findings findings;
  for (const std::vector<std::size_t>& group : groups) {
    const std::string answer = detail::answer_key(examples[group[0]]);
    if (std::ranges::any_of(group, [&](std::size_t i) { return detail::answer_key(examples[i]) != answer; }))
      findings.audit.conflicts.push_back(group);
  }
  const std::vector<std::size_t> fold_of = detail::deal_into_folds(examples, folds, options.seed);

  const bool is_verbose = std::exchange(options.verbose, false) && this_rank() == 0;
  options.out.clear();
  options.resume = false;
  options.warn = nullptr;
  for (int fold = 0; fold < folds; ++fold) {
    if (is_verbose) fmt::print(stderr, "training for fold {} of {}\n", fold + 1, folds);
    std::array<std::vector<Example>, 2> parts;
    for (std::size_t i = 0; i < examples.size(); ++i)
      parts[std::cmp_equal(fold_of[i], fold) ? 1 : 0].push_back(examples[i]);
    judge(parts[0], parts[1], options, findings);
  }
  return findings.finish();
}

// A label is ranked by how little the model believes it (Northcutt et al., 2021).
void judge_label(detail::Examples train, detail::Examples held_out, const TrainOptions& options,
                 Findings& findings) {
  const auto model = detail::train_classifier(train, {}, options);
  detail::Scorer scorer(model->labels);
  model->predict_logits(detail::views_of(held_out), options.input,
                        [&](std::size_t i, std::span<float> logits) {
                          const std::string& given = held_out[i].labels.at(0);
                          const auto [best, probability] = model->head.likeliest(logits, 1).front();
                          scorer.add(given, best, probability, [] { return Mistake(); });
                          const Id label = model->labels.id(given);
                          if (label == best) return;
                          findings.suspect(label == no_label ? 1e9 : -model->head.log_odds(logits, label),
                                           held_out[i], given, model->labels[best], probability);
                        });
  findings.score(Report(detail::report_of(scorer.result(), "texts")), {"accuracy", "macro_f1"});
}

void judge_labels(detail::Examples train, detail::Examples held_out, const TrainOptions& options,
                  Findings& findings) {
  const auto model = detail::train_multi_label(train, {}, options);
  model->predict_logits(
      detail::views_of(held_out), options.input, [&](std::size_t i, std::span<float> logits) {
        const double doubt = model->surest_mistake(logits, held_out[i]);
        if (doubt == 0) return;
        findings.suspect(doubt, held_out[i], fmt::format("{}", fmt::join(held_out[i].labels, ", ")),
                         fmt::format("{}", fmt::join(model->names_of(model->head.chosen(logits)), ", ")),
                         doubt);
      });
  findings.score(model->evaluate(held_out, options.input), {"micro_f1", "macro_f1"});
}

void judge_value(detail::Examples train, detail::Examples held_out, const TrainOptions& options,
                 Findings& findings) {
  const auto model = detail::train_regressor(train, {}, options);
  const Report report = model->evaluate(held_out, options.input);
  const detail::ReportData& scores = detail::ReportData::of(report);
  for (std::size_t i = 0; i < held_out.size(); ++i) {
    findings.suspect(std::abs(scores.predicted[i] - scores.expected[i]), held_out[i],
                     fmt::format("{}", scores.expected[i]), fmt::format("{:.6g}", scores.predicted[i]), 0);
  }
  findings.score(report, {"pearson", "spearman", "rmse", "mae"});
}

void judge_tags(std::span<const TaggedSentence> train, std::span<const TaggedSentence> held_out,
                const TrainOptions& options, Findings& findings) {
  const auto model = detail::train_tagger(datasets::PackedSentences(train), {}, options);
  const Report report = model->evaluate(
      datasets::PackedSentences(held_out),
      {.on_mistake = [&](const Mistake& mistake) { findings.suspect(mistake.probability, mistake); }});
  if (model->has_spans) return findings.score(report, {"span_f1", "accuracy"});
  findings.score(report, {"accuracy", "macro_f1"});
}

}  // namespace

Audit audit(std::span<const TextExample> examples, datasets::Target target, int folds,
            const TrainOptions& options) {
  using enum datasets::Target;
  Audit result = cross_validate(examples, folds, options,
                                target == label    ? judge_label
                                : target == labels ? judge_labels
                                                   : judge_value);
  if (target == value) result.suspects.resize((examples.size() + 9) / 10);
  return result;
}

Audit audit(std::span<const TaggedSentence> sentences, int folds, const TrainOptions& options) {
  return cross_validate(sentences, folds, options, judge_tags);
}

}  // namespace heed::tasks
