#include <algorithm>
#include <heed/tasks/classifier.hpp>

#include "answers.hpp"
#include "supervised.hpp"

namespace heed::cli {
namespace {

struct ClassifierKind {
  using Model = tasks::Classifier;
  static constexpr auto train = Model::train;

  static auto read(const DataFiles& files, const datasets::ReadOptions& options, const Names& labels) {
    auto data = files.target.empty() ? datasets::read_labelled(files.file, options)
                                     : datasets::read_labelled_lines(files.file, files.target, options);
    if (!options.exact_labels) datasets::match_labels(data, labels);
    return data;
  }

  static Scores score(const Request& request, const Model& model,
                      std::span<const datasets::LabelledText> texts, std::string_view data) {
    return scores_of({request.model, data, model.history()}, model.evaluate(texts, request.input()));
  }
};

std::string labels_as_json(const std::vector<tasks::Prediction>& predictions, bool with_top) {
  Json answer{{"label", nullptr}, {"probability", nullptr}};
  if (!predictions.empty()) answer = prediction_as_json("label", predictions.front());
  if (with_top) answer["top"] = predictions_as_json("label", predictions);
  return json_line(answer);
}

/// `columns` has two names for each prediction.
std::vector<datasets::Field> labels_as_fields(const std::vector<tasks::Prediction>& predictions,
                                              const Names& columns) {
  std::vector<datasets::Field> fields;
  for (const auto& [label, probability] : predictions) {
    fields.push_back({columns[fields.size()], label});
    fields.push_back({columns[fields.size()], fmt::format("{:.4f}", probability), true});
  }
  return fields;
}

void predict_labels(const Request& request, Archive checkpoint) {
  const tasks::Classifier classifier(std::exchange(checkpoint, {}));
  const int top = std::min(request.top.value_or(1), static_cast<int>(classifier.labels().size()));
  Names columns{"predicted_label", "probability"};
  for (int place = 2; place <= top; ++place) {
    columns.push_back(fmt::format("predicted_label_{}", place));
    columns.push_back(fmt::format("probability_{}", place));
  }
  Answers answers(request);
  answers.stream(columns, [&](const Records& records) {
    auto predictions = classifier.classify_all(texts_of(records), top, request.input());
    std::string lines;
    for (std::size_t i = 0; i < records.size(); ++i) {
      if (request.json && records[i].text.empty()) predictions[i].clear();
      lines += request.json ? labels_as_json(predictions[i], request.top.has_value())
                            : answers.with_fields(records[i], labels_as_fields(predictions[i], columns));
    }
    return lines;
  });
}

std::string explain_label(const Request& request, Archive checkpoint) {
  const tasks::Classifier classifier(std::exchange(checkpoint, {}));
  return attention_page(request.model, classifier.explain(request.text, request.input()));
}

void print_labelled_texts(const Request& request) {
  const auto data = ClassifierKind::read(request.data, request.reading.options(), {});
  announce(data.summary);
  for (const auto& example : data.examples)
    print(fmt::format("{{\"text\":{},\"label\":{}}}\n", json_text(example.text), json_text(example.label)));
}

}  // namespace

Task classifier_task() {
  return {.train = train_on_examples<ClassifierKind>,
          .eval = eval_on_examples<ClassifierKind>,
          .predict = predict_labels,
          .attention = explain_label,
          .data = print_labelled_texts};
}

}  // namespace heed::cli
