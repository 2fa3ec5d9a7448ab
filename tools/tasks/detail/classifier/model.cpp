#include <heed/tasks/detail/classifier/model.hpp>

namespace heed::tasks::detail {

ClassifierModel::ClassifierModel(const Archive& description, const ParametersOptions& options)
    : TextModel(of_task(description, classifier_name), options),
      head(description),
      rule(description, labels.size()) {
  if (description.contains("familiarity")) familiarity.emplace(description, labels.size());
}

void ClassifierModel::mix(std::span<float> logits, std::span<const float> linear_scores) const {
  add_linear_scores(logits, linear_scores);
  for (std::size_t label = 0; label < offsets.size(); ++label)
    logits[label] += static_cast<float>(offsets[label]);
  std::ranges::for_each(logits, check_finite);
}

double ClassifierModel::trust_in(std::span<const float> logits, std::string_view text, const Encoding& tokens,
                                 bool is_learned) const {
  if (!familiarity) return 1;
  const auto evidence = [&](Id label) {
    return (logits[label] / head.temperature) - familiarity->log_shares()[label];
  };
  Id best = 0;
  for (Id label = 1; label < labels.size(); ++label) best = evidence(label) > evidence(best) ? label : best;
  return familiarity->trust(backbone->tokenizer(), text, tokens, best, is_learned);
}

void ClassifierModel::apply_trust(std::span<float> logits, double trust) const {
  if (!familiarity) return;
  std::ranges::transform(logits, familiarity->log_shares(), logits.begin(),
                         [&](double logit, double log_share) {
                           return static_cast<float>(std::lerp(log_share * head.temperature, logit, trust));
                         });
}

std::vector<double> ClassifierModel::probabilities_of(std::vector<float> logits, double trust) const {
  apply_trust(logits, trust);
  return probabilities(logits, head.temperature);
}

void ClassifierModel::predict_final_logits(std::span<const TextView> texts, Input input,
                                           const VisitLogits& visit, const OnProgress& progress) const {
  const auto finish = [&](std::size_t i, std::span<float> logits, std::span<const float> scores,
                          const Encoding& tokens) {
    mix(logits, scores);
    apply_trust(logits, trust_in(logits, texts[i].text, tokens));
    visit(i, logits);
  };
  predict_parts(texts, input, finish, progress);
}

void ClassifierModel::predict(std::span<const TextView> texts, Input input, const VisitProbabilities& visit,
                              const OnProgress& progress) const {
  const auto finish = [&](std::size_t i, std::span<float> logits) {
    visit(i, probabilities(logits, head.temperature));
  };
  predict_final_logits(texts, input, finish, progress);
}

std::vector<Answer> ClassifierModel::ranked(TextView text, Input input, Index top) const {
  std::vector<Answer> answers;
  predict({&text, 1}, input,
          [&](std::size_t /*text*/, const std::vector<double>& all) { answers = rule.ranked(all, top); });
  return answers;
}

Scorer ClassifierModel::score(Examples examples, Input input, const OnProgress& progress) const {
  Scorer scorer(labels);
  const auto count = [&](std::size_t i, const std::vector<double>& all) {
    const Answer best = rule.ranked(all, 1).front();
    scorer.add(only_label(examples, i), best.label, best.probability, [] { return Mistake(); });
  };
  predict(views_of(examples), input, count, progress);
  return scorer;
}

void ClassifierModel::show_answer(TextView text, Input input, Explanation& page) const {
  for (const auto& [label, probability] : ranked(text, input, labels.size()))
    page.predictions.push_back({labels[label], probability});
}

}  // namespace heed::tasks::detail
