#include <heed/datasets/split.hpp>
#include <heed/tasks/classifier.hpp>
#include <heed/tasks/detail/classifier/model.hpp>
#include <heed/tasks/detail/task_names.hpp>
#include <heed/tasks/model_files.hpp>

namespace heed::tasks {

using datasets::LabelledText;

Classifier::Classifier(const std::string& path) : Classifier(read_model(path)) {}

Classifier::Classifier(const Archive& checkpoint)
    : model_(detail::load_model<detail::ClassifierModel>(checkpoint)) {}

Classifier Classifier::train(std::span<const LabelledText> examples, std::span<const LabelledText> dev,
                             const TrainOptions& options) {
  if (!dev.empty()) return Classifier(detail::train_classifier(examples, dev, options));
  const auto split =
      datasets::hold_out(std::vector(examples.begin(), examples.end()), {.seed = options.seed});
  return Classifier(detail::train_classifier(split.train, split.held_out, options));
}

Prediction Classifier::classify(std::string_view text, Input input) const {
  const std::string copy(text);
  return classify_all({&copy, 1}, 1, input).front().front();
}

std::vector<std::vector<Prediction>> Classifier::classify_all(std::span<const std::string> texts, int top,
                                                              Input input) const {
  if (top < 1) throw Error("classify_all: top is {}, but must be at least 1", top);
  std::vector<std::vector<Prediction>> result(texts.size());
  const std::vector<std::string_view> views(texts.begin(), texts.end());
  model_->predict(views, input, top, [&](std::size_t text, const std::vector<detail::Answer>& answers) {
    for (const auto& [label, probability] : answers) result[text].push_back({labels()[label], probability});
  });
  return result;
}

Evaluation Classifier::evaluate(std::span<const LabelledText> examples, Input input) const {
  return model_->score(examples, input).result(detail::classifier_task);
}

Explanation Classifier::explain(std::string_view text, Input input) const {
  const detail::Backbone& backbone = *model_->backbone;
  Explanation result = detail::attention_maps(backbone, backbone.tokenizer().split(text, input));
  result.task = detail::classifier_task;
  const std::string copy(text);
  result.predictions = classify_all({&copy, 1}, model_->head.labels.size(), input).front();
  return result;
}

const std::vector<std::string>& Classifier::labels() const {
  return model_->head.labels.entries();
}

const History& Classifier::history() const {
  return model_->history;
}

}  // namespace heed::tasks
