#include <heed/tasks/classifier.hpp>
#include <heed/tasks/detail/classifier/few_examples.hpp>
#include <heed/tasks/detail/texts/reasons.hpp>
#include <heed/tasks/model_files.hpp>

namespace heed::tasks {
namespace {}  // namespace

Classifier::Classifier(const std::string& path) : Classifier(read_model(path)) {}

Classifier::Classifier(const Archive& checkpoint)
    : model_(detail::load_model<detail::ClassifierModel>(checkpoint)) {}

Classifier Classifier::train(detail::Examples examples, detail::Examples dev, const TrainOptions& options) {
  return Classifier(detail::train_classifier(examples, dev, options));
}

Prediction Classifier::classify(std::string_view text, Input input) const {
  const auto [label, probability] = model_->head.likeliest(model_->logits_of({text}, input), 1).front();
  return {labels()[label], probability};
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
  model_->predict_logits(detail::views_of(texts, pairs), input,
                         [&](std::size_t text, std::span<float> logits) {
                           for (const auto& [label, probability] : model_->head.likeliest(logits, top))
                             result[text].push_back({labels()[label], probability});
                         });
  return result;
}

Evaluation Classifier::evaluate(detail::Examples examples, Input input) const {
  return model_->score(examples, input).result(detail::classifier_task);
}

Explanation Classifier::explain(std::string_view text, Input input) const {
  const detail::TextView texts = model_->texts_in(text);
  Explanation result = model_->attention_maps(texts, input);
  result.task = detail::classifier_task;
  const std::string first(texts.text);
  const std::string second(texts.pair);
  result.predictions = classify_pairs({&first, 1}, {&second, 1}, model_->labels.size(), input).front();
  return result;
}

std::vector<Reason> Classifier::reasons(std::string_view text, std::string_view pair, Input input) const {
  const Id label = model_->head.likeliest(model_->logits_of({text, pair}, input), 1).front().label;
  const auto odds = [&](std::span<const float> logits) { return model_->head.log_odds(logits, label); };
  return detail::find_reasons(*model_, {text, pair}, input, {{labels()[label], odds}});
}

const std::vector<std::string>& Classifier::labels() const {
  return model_->labels.entries();
}

const std::optional<Evaluation>& Classifier::dev_scores() const {
  return model_->dev_scores;
}

const History& Classifier::history() const {
  return model_->history;
}

}  // namespace heed::tasks
