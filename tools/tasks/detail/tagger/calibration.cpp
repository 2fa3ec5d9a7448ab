#include <heed/tasks/detail/heads/calibration.hpp>
#include <heed/tasks/detail/tagger/model.hpp>

namespace heed::tasks::detail {
namespace {

struct DevAnswer {
  std::vector<std::string> tags;  // the right ones
  std::vector<float> logits;
};

/// The logits for a sample of the dev set, which is enough to fit a few parameters.
std::vector<DevAnswer> dev_answers(const TaggerModel& model, const datasets::PackedSentences& dev,
                                   const OnProgress& progress) {
  std::vector<DevAnswer> answers;
  std::vector<Encoding> sentences;
  for (datasets::TaggedSentence& sentence :
       dev.sample(std::min(100'000, 1 + (600'000 / model.head.labels.size())))) {
    sentences.push_back(model.backbone->tokenizer().encode_words(std::move(sentence.tokens)));
    answers.push_back({std::move(sentence.tags)});
  }
  model.predict_logits(
      sentences,
      [&](std::size_t i, std::span<float> logits) { answers[i].logits.assign(logits.begin(), logits.end()); },
      progress);
  return answers;
}

double fit_temperature(const datasets::Vocabulary& labels, const std::vector<DevAnswer>& answers) {
  std::vector<CalibrationRow> rows;
  for (const auto& [tags, logits] : answers) {
    for (auto row = logits.begin(); const std::string& tag : tags) {
      if (labels.contains(tag)) rows.push_back({labels.id(tag), {{{row, row + labels.size()}, {}}}});
      row += labels.size();
    }
  }
  return fit_temperature(std::move(rows));
}

void lower_label(std::vector<DevAnswer>& answers, Id label, Id labels, float amount) {
  for (DevAnswer& answer : answers) {
    for (std::size_t at = label; at < answer.logits.size(); at += labels) answer.logits[at] -= amount;
  }
}

/// New text has more unseen names than the training data, so a tagger says O too often. Returns what to
/// subtract from O's logit for the best span F1. The F1 is smoothed over neighbouring values against noise.
float fit_outside_shift(const TagHead& head, Id outside, std::vector<DevAnswer> answers) {
  constexpr int steps = 12;
  const auto step = static_cast<float>(0.5 * head.temperature);
  std::array<double, steps> scores{};
  lower_label(answers, outside, head.labels.size(), -2 * step);
  for (double& score : scores) {
    datasets::SpanScores spans;
    for (const auto& [tags, logits] : answers) spans.add(tags, head.names(head.best_tags(logits)));
    if (spans.total.expected < 50) return 0;
    score = spans.total.f1();
    lower_label(answers, outside, head.labels.size(), step);
  }
  const auto smoothed = [&](int i) {
    return scores[i - 1] + scores[i] + scores[i + 1] - (0.002 * std::abs(i - 2));
  };
  return step * static_cast<float>(std::ranges::max(std::views::iota(1, steps - 1), {}, smoothed) - 2);
}

Factors fit_span_calibration(const TagHead& head, const std::vector<DevAnswer>& answers) {
  std::vector<CalibrationRow> rows;
  for (const auto& [tags, logits] : answers) {
    const DecodedTags decoded = head.best_tags(logits);
    const std::vector<datasets::TagSpan> expected = datasets::bio_spans(tags, tags);
    for (const datasets::TagSpan& span : datasets::bio_spans(head.names(decoded), tags)) {
      const auto odds = static_cast<float>(log_odds(head.weakest_link(decoded, span)));
      rows.push_back({has_span(expected, span) ? 1 : 0, {{{0, odds}, {0, -1}}}});
    }
  }
  return calibrate(rows, {1, 0.3}, 1, no_progress);
}

/// The share of the words whose tag is not their likeliest one, as the search keeps spans well-formed.
double share_changed_by_search(const TagHead& head, const std::vector<DevAnswer>& answers) {
  double changed = 0;
  double words = 0;
  for (const DevAnswer& answer : answers) {
    const DecodedTags decoded = head.best_tags(answer.logits);
    for (auto row = answer.logits.begin(); const Id tag : decoded.tags) {
      changed += std::max_element(row, row + head.labels.size()) - row != tag ? 1 : 0;
      row += head.labels.size();
      ++words;
    }
  }
  return changed / std::max(words, 1.0);
}

}  // namespace

void calibrate_tagger(TaggerModel& model, const datasets::PackedSentences& dev, const OnProgress& progress,
                      Archive& checkpoint) {
  TagHead& head = model.head;
  std::vector<DevAnswer> answers = dev_answers(model, dev, progress);
  head.temperature = fit_temperature(head.labels, answers);
  if (const Id outside = head.labels.id("O"); model.has_spans && outside != no_label) {
    const float shift = fit_outside_shift(head, outside, answers);
    lower_label(answers, outside, head.labels.size(), shift);
    std::vector<double> offsets(head.labels.size());
    offsets[outside] = -shift;
    head.store_calibration(std::vector<double>(offsets.size(), 1), offsets, checkpoint);
    head.temperature = fit_temperature(head.labels, answers);
  }
  store(Temperature(head.temperature).fields(), checkpoint);
  if (!model.has_spans) return;
  checkpoint.set("history/changed_by_search", share_changed_by_search(head, answers));
  const auto [sharpness, doubt] = fit_span_calibration(head, answers);
  model.config = {model.config.scheme, static_cast<float>(sharpness), static_cast<float>(doubt)};
  store(model.config.fields(), checkpoint);
}

}  // namespace heed::tasks::detail
