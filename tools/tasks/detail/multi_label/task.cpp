#include <heed/tasks/detail/multi_label/model.hpp>
#include <heed/tasks/detail/texts/task.hpp>
#include <heed/tasks/multi_label_classifier.hpp>

namespace heed::tasks::detail {
namespace {

/// The training data's separator; or else one that no label contains.
std::string separator_for(const Request& request, const Names& labels) {
  if (std::string own = request.reading.label_separator; !own.empty()) return own;
  for (const char* mark : {",", ";"}) {
    if (std::ranges::none_of(labels,
                             [&](const std::string& label) { return label.find(mark) != std::string::npos; }))
      return mark;
  }
  return "|";
}

Json labels_as_json(const Labelling& labelling, const std::vector<std::string>& all_labels) {
  Json labels = Json::array();
  for (const Prediction& chosen : labelling.labels) labels.push_back(chosen.label);
  Json::object_t of_all;  // appended to, as it finds a key by a linear search
  for (std::size_t k = 0; k < labelling.probabilities.size(); ++k)
    of_all.emplace_back(all_labels[k], in_digits(labelling.probabilities[k], 7));
  return {{"labels", std::move(labels)}, {"probabilities", std::move(of_all)}};
}

class MultiLabelTask final : public TextTask<MultiLabelClassifier, datasets::Target::labels> {
 public:
  MultiLabelTask() {
    name = multi_label_name;
    example = "--train emotions.jsonl --out emotions.h5";
    flags =
        text_flags() + shared_flags("--label-separator --exact-labels") + std::vector{several_labels_flag()};
  }

 private:
  AnswerTexts answers_of(const MultiLabelClassifier& model, const Request& request,
                         Names& columns) const override {
    columns = {"predicted_labels", "probabilities"};
    return [=, separator = separator_for(request, model.labels())](const Records& records, bool in_json) {
      auto labellings =
          model.classify_all(texts_of(records), second_texts_of(records), request.training.input);
      std::vector<TextAnswer> answers(records.size());
      for (std::size_t i = 0; i < records.size(); ++i) {
        if (is_unanswered(records[i], request)) labellings[i] = {};
        if (request.json) {
          answers[i].json = labels_as_json(labellings[i], model.labels());
          continue;
        }
        Names labels;
        Names probabilities;
        for (const auto& [label, probability] : labellings[i].labels) {
          labels.push_back(label);
          probabilities.push_back(fmt::format("{:.4f}", probability));
        }
        answers[i].fields = {
            {columns[0], in_json ? printable_json(labels) : join(labels, separator), in_json},
            {columns[1], in_json ? "[" + join(probabilities, ",") + "]" : join(probabilities, " "), in_json}};
      }
      return answers;
    };
  }
};

}  // namespace

const BuiltInTask& multi_label_task() {
  static const MultiLabelTask task;
  return task;
}

}  // namespace heed::tasks::detail
