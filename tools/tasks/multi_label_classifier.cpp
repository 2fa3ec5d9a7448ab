#include <heed/tasks/detail/multi_label/model.hpp>
#include <heed/tasks/model_files.hpp>
#include <heed/tasks/multi_label_classifier.hpp>

namespace heed::tasks {

using detail::MultiLabelModel;

namespace {

Labelling labelling_of(const MultiLabelModel& model, std::span<const float> logits) {
  Labelling result{{}, std::vector<double>(logits.size())};
  std::ranges::transform(logits, result.probabilities.begin(), detail::logistic);
  for (const auto& [label, probability] : model.head.chosen(logits))
    result.labels.push_back({model.labels[label], probability});
  return result;
}

}  // namespace

MultiLabelClassifier::MultiLabelClassifier(const std::string& path)
    : MultiLabelClassifier(read_model(path)) {}

MultiLabelClassifier::MultiLabelClassifier(const Archive& checkpoint)
    : Model(detail::load_model<MultiLabelModel>(checkpoint)) {}

MultiLabelClassifier MultiLabelClassifier::train(detail::Examples examples, detail::Examples dev,
                                                 const TrainOptions& options) {
  return MultiLabelClassifier(detail::train_multi_label(examples, dev, options));
}

Labelling MultiLabelClassifier::classify(std::string_view text, std::string_view pair, Input input) const {
  const auto& model = as<MultiLabelModel>();
  return labelling_of(model, model.logits_of({text, pair}, input));
}

std::vector<Labelling> MultiLabelClassifier::classify_all(std::span<const std::string> texts,
                                                          std::span<const std::string> pairs,
                                                          Input input) const {
  std::vector<Labelling> result(texts.size());
  const auto& model = as<MultiLabelModel>();
  model.predict_logits(detail::views_of(texts, pairs), input, [&](std::size_t i, std::span<float> logits) {
    result[i] = labelling_of(model, logits);
  });
  return result;
}

Evaluation MultiLabelClassifier::evaluate(detail::Examples examples, Input input) const {
  return Evaluation(as<MultiLabelModel>().evaluate(examples, input));
}

std::vector<WordWeight> MultiLabelClassifier::reasons(std::string_view text, std::string_view pair,
                                                      Input input) const {
  const auto& model = as<MultiLabelModel>();
  const std::vector<float> logits = model.logits_of({text, pair}, input);
  std::vector<detail::Answer> answers = model.head.chosen(logits);
  if (answers.empty())
    answers.push_back({static_cast<Id>(std::ranges::max_element(logits) - logits.begin()), 0});
  std::vector<detail::Evidence> evidence;
  evidence.reserve(answers.size());
  for (const detail::Answer& answer : answers) {
    evidence.push_back(
        {labels()[answer.label], [answer](std::span<const float> some) { return some[answer.label]; }});
  }
  return detail::word_weights(model, {text, pair}, input, evidence);
}

const std::vector<std::string>& MultiLabelClassifier::labels() const {
  return as<MultiLabelModel>().labels.entries();
}

const std::vector<double>& MultiLabelClassifier::thresholds() const {
  return as<MultiLabelModel>().head.thresholds;
}

}  // namespace heed::tasks
