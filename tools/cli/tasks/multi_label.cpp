#include <heed/tasks/multi_label_classifier.hpp>

#include "texts.hpp"

namespace heed::cli {
namespace {

struct MultiLabelKind : TextKind<tasks::MultiLabelClassifier, datasets::Target::labels> {
  static constexpr auto train = Model::train;
};

/// That of the training data; or else one that no label holds.
std::string separator_for(const Request& request, const Names& labels) {
  if (std::string own = request.reading.options().label_separator; !own.empty()) return own;
  for (const char* mark : {",", ";"}) {
    if (std::ranges::none_of(labels,
                             [&](const std::string& label) { return label.find(mark) != std::string::npos; }))
      return mark;
  }
  return "|";
}

void predict_several_labels(const Request& request, Archive checkpoint) {
  const tasks::MultiLabelClassifier classifier(std::exchange(checkpoint, {}));
  const std::string separator = separator_for(request, classifier.labels());
  const Names columns{"predicted_labels", "probabilities"};
  stream_text_answers(
      request, columns, reasons_of(request, classifier), [&](const Records& records, bool in_json) {
        auto labellings =
            classifier.classify_all(texts_of(records), second_texts_of(records), request.input());
        std::vector<TextAnswer> answers(records.size());
        for (std::size_t i = 0; i < records.size(); ++i) {
          if (records[i].text.empty()) labellings[i] = {};
          if (request.json) {
            answers[i].json = answer_as_json(labellings[i], classifier.labels());
            continue;
          }
          Names labels;
          Names shares;
          for (const auto& [label, probability] : labellings[i].labels) {
            labels.push_back(label);
            shares.push_back(fmt::format("{:.4f}", probability));
          }
          answers[i].fields = {
              {columns[0], in_json ? json_text(labels) : joined(labels, separator), in_json},
              {columns[1], in_json ? "[" + joined(shares, ",") + "]" : joined(shares, " "), in_json}};
        }
        return answers;
      });
}

}  // namespace

Task multi_label_task() {
  return {.train = train_on_examples<MultiLabelKind>,
          .eval = eval_on_examples<MultiLabelKind>,
          .predict = predict_several_labels,
          .attention = MultiLabelKind::attention,
          .data = MultiLabelKind::data,
          .audit = MultiLabelKind::audit};
}

}  // namespace heed::cli
