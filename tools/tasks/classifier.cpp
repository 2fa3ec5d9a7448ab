#include <heed/tasks/classifier.hpp>
#include <heed/tasks/detail/classifier/evaluation.hpp>
#include <heed/tasks/detail/classifier/label_names.hpp>
#include <heed/tasks/model_files.hpp>

namespace heed::tasks {

using detail::ClassifierModel;

Classifier::Classifier(const std::string& path) : Classifier(read_model(path)) {}

Classifier::Classifier(const Archive& checkpoint)
    : Classifier(detail::load_model<ClassifierModel>(checkpoint)) {}

Classifier::Classifier(std::shared_ptr<const detail::TaskModel> model)
    : Model(std::move(model)), threshold_(as<ClassifierModel>().rule.threshold) {}

Classifier Classifier::with_threshold(double threshold) const {
  detail::check_range("the threshold", threshold, 0, 1);
  Classifier copy = *this;
  copy.threshold_ = threshold;
  return copy;
}

Classifier Classifier::train(detail::Examples examples, detail::Examples dev, const TrainOptions& options) {
  return Classifier(detail::train_classifier(examples, dev, options));
}

Classifier Classifier::train_from_names(std::span<const LabelName> names, detail::Examples dev,
                                        const TrainOptions& options) {
  return Classifier(detail::train_classifier_from_names(detail::described(names), dev, options));
}

Prediction Classifier::classify(std::string_view text, Input input) const {
  const auto [label, probability] = as<ClassifierModel>().ranked({text}, input, 1).front();
  return {probability < threshold_ ? "" : labels()[label], probability};
}

std::vector<std::vector<Prediction>> Classifier::classify_all(std::span<const std::string> texts, int top,
                                                              Input input) const {
  return classify_pairs(texts, {}, top, input);
}

std::vector<std::vector<Prediction>> Classifier::classify_pairs(std::span<const std::string> texts,
                                                                std::span<const std::string> pairs, int top,
                                                                Input input) const {
  if (top < 1) throw Error("classify_all: top is {}, but must be at least 1", top);
  std::vector<std::vector<Prediction>> result(texts.size());
  const auto& model = as<ClassifierModel>();
  model.predict(detail::views_of(texts, pairs), input, [&](std::size_t text, const std::vector<double>& all) {
    for (const auto& [label, probability] : model.rule.ranked(all, top))
      result[text].push_back({labels()[label], probability});
    if (Prediction& best = result[text].front(); best.probability < threshold_) best.label.clear();
  });
  return result;
}

Evaluation Classifier::evaluate(detail::Examples examples, Input input) const {
  return evaluate(examples, EvaluationOptions{.input = input});
}

Evaluation Classifier::evaluate(detail::Examples examples, const EvaluationOptions& options) const {
  return Evaluation(detail::evaluate(
      as<ClassifierModel>(), examples,
      {.input = options.input,
       .threshold = threshold_,
       .unknown = detail::views_of(options.unknown),
       .rival = options.against != nullptr ? &options.against->as<ClassifierModel>() : nullptr}));
}

std::vector<WordWeight> Classifier::reasons(std::string_view text, std::string_view pair, Input input) const {
  const auto& model = as<ClassifierModel>();
  const Id label = model.ranked({text, pair}, input, 1).front().label;
  const auto odds = [&](std::span<const float> logits) { return model.head.log_odds(logits, label); };
  return detail::word_weights(model, {text, pair}, input, {{labels()[label], odds}});
}

const std::vector<std::string>& Classifier::labels() const {
  return as<ClassifierModel>().labels.entries();
}

}  // namespace heed::tasks
