#include <heed/tasks/classifier.hpp>

#include "texts.hpp"

namespace heed::cli {
namespace {

struct ClassifierKind : TextKind<tasks::Classifier, datasets::Target::label> {
  static constexpr auto train = Model::train;

  static auto evaluate(const Request& request, const Model& model, TextExamples texts) {
    return model.evaluate(texts, request.input());
  }
};

/// `columns` has two names for each prediction.
std::vector<datasets::detail::Field> labels_as_fields(const std::vector<tasks::Prediction>& predictions,
                                                      const Names& columns) {
  std::vector<datasets::detail::Field> fields;
  for (const auto& [label, probability] : predictions) {
    fields.push_back({columns[fields.size()], label});
    fields.push_back({columns[fields.size()], fmt::format("{:.4f}", probability), true});
  }
  return fields;
}

void predict_label(const Request& request, Archive checkpoint) {
  const tasks::Classifier classifier(std::exchange(checkpoint, {}));
  const int top = std::min(request.top.value_or(1), static_cast<int>(classifier.labels().size()));
  Names columns{"predicted_label", "probability"};
  for (int place = 2; place <= top; ++place) {
    columns.push_back(fmt::format("predicted_label_{}", place));
    columns.push_back(fmt::format("probability_{}", place));
  }
  stream_text_answers(
      request, columns, reasons_of(request, classifier), [&](const Records& records, bool /*in_json*/) {
        auto predictions =
            classifier.classify_pairs(texts_of(records), second_texts_of(records), top, request.input());
        std::vector<TextAnswer> answers(records.size());
        for (std::size_t i = 0; i < records.size(); ++i) {
          if (request.json && records[i].text.empty()) predictions[i].clear();
          if (request.json) answers[i].json = answer_as_json(predictions[i], request.top.has_value());
          if (!request.json) answers[i].fields = labels_as_fields(predictions[i], columns);
        }
        return answers;
      });
}

}  // namespace

Task classifier_task() {
  return {.train = train_on_examples<ClassifierKind>,
          .eval = eval_on_examples<ClassifierKind>,
          .predict = predict_label,
          .attention = ClassifierKind::attention,
          .data = ClassifierKind::data,
          .audit = ClassifierKind::audit};
}

}  // namespace heed::cli
