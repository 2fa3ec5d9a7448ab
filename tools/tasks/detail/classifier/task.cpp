#include <heed/tasks/classifier.hpp>
#include <heed/tasks/detail/classifier/label_names.hpp>
#include <heed/tasks/detail/classifier/model.hpp>
#include <heed/tasks/detail/classifier/names_file.hpp>
#include <heed/tasks/detail/task_list.hpp>
#include <heed/tasks/detail/texts/task.hpp>
#include <heed/tasks/detail/texts/training_texts.hpp>
#include <heed/tasks/detail/updates/labels.hpp>

namespace heed::tasks::detail {
namespace {

/// `columns` has two names for each prediction.
std::vector<Field> labels_as_fields(const std::vector<Prediction>& predictions, const Names& columns,
                                    bool abstains, bool in_json) {
  std::vector<Field> fields;
  for (const auto& [label, probability] : predictions) {
    fields.push_back({columns[fields.size()], label});
    fields.push_back({columns[fields.size()], fmt::format("{:.4f}", probability), true});
  }
  if (abstains) fields[0] = {columns[0], in_json ? "null" : "", in_json};
  return fields;
}

/// `predictions` is empty for a blank text.
Json label_as_json(const std::vector<Prediction>& predictions, bool with_top, bool abstains) {
  const Json all = as_json("label", predictions);
  Json answer = all.empty() ? Json{{"label", nullptr}, {"probability", nullptr}} : all.front();
  if (abstains) answer["label"] = nullptr;
  if (with_top) answer["top"] = all;
  return answer;
}

double threshold_of(const Classifier& model, const Request& request) {
  const std::optional<double> asked = flag_of(request, "--threshold");
  return asked ? in_digits(*asked, 7) : model.threshold();
}

class ClassifierTask final : public TextTask<Classifier, datasets::Target::label> {
 public:
  ClassifierTask() {
    name = classifier_name;
    example = "--train reviews.csv --out reviews.h5";
    flags = text_flags() + shared_flags("--class-weights --exact-labels") +
            shared_flags("--label-separator", "train audit data") +
            shared_flags("--target-accuracy --labels", "train") +
            shared_flags("--unknown --against", "eval") +
            std::vector{top_flag(),
                        several_labels_flag(),
                        {"--threshold", "predict eval",
                         "Abstain below this probability (default: the model's own)", "X", 0, 1}};
  }

  const BuiltInTask& chosen_by(const Request& request) const override {
    // One column's name may hold a comma, as prose does.
    const std::string& columns = request.reading.label_column;
    const bool has_several =
        is_on(request, "--multi-label") || !request.reading.label_separator.empty() ||
        (columns.find(',') != std::string::npos && columns.find(", ") == std::string::npos);
    return has_several ? multi_label_task() : *this;
  }

 private:
  /// With the names of labels, each example is a description.
  TextData training_data(const Request& request, const datasets::ReadOptions& options, const Names& labels,
                         const Names& published) const override {
    if (request.labels.empty()) return TextTask::training_data(request, options, labels, published);
    const std::vector<LabelName> names = read_label_names(request.labels, options);
    TextData data{naming_source(Archive(request.labels), [&] { return described(names); }), {}};
    for (const LabelName& name : names) ++data.summary.labels[name.label];
    const datasets::Vocabulary all = labels_of(data.examples);
    note(request,
         fmt::format("{}: the names of {} labels ({})", request.labels, all.size(), some_of(all.entries())));
    return data;
  }

  Classifier learn(const Examples& examples, const Examples& dev, const TrainOptions& options,
                   const Request& request) const override {
    if (request.labels.empty()) return Classifier::train(examples, dev, options);
    std::vector<LabelName> names;
    for (const datasets::TextExample& example : examples) names.push_back({example.labels[0], example.text});
    return Classifier::train_from_names(names, dev, options);
  }

  Report score(const Classifier& model, const Examples& texts, const Request& request) const override {
    const Examples unknown = read_bare_texts(request, request.unknown, request.reading);
    std::optional<Classifier> rival;
    if (!request.against.empty()) rival.emplace(request.against);
    return model.with_threshold(threshold_of(model, request))
        .evaluate(texts, {unknown, rival ? &*rival : nullptr, request.training.input});
  }

  AnswerTexts answers_of(const Classifier& model, const Request& request, Names& columns) const override {
    const int top = std::min(top_of(request).value_or(1), static_cast<int>(model.labels().size()));
    columns = {"predicted_label", "probability"};
    for (int rank = 2; rank <= top; ++rank) {
      columns.push_back(fmt::format("predicted_label_{}", rank));
      columns.push_back(fmt::format("probability_{}", rank));
    }
    // With --top, the JSON names the best label even where the model abstains.
    return [=, threshold = threshold_of(model, request), always = model.with_threshold(0)](
               const Records& records, bool in_json) {
      auto predictions =
          always.classify_pairs(texts_of(records), second_texts_of(records), top, request.training.input);
      std::vector<TextAnswer> answers(records.size());
      for (std::size_t i = 0; i < records.size(); ++i) {
        const bool abstains = predictions[i].front().probability < threshold;
        if (request.json && is_unanswered(records[i], request)) predictions[i].clear();
        if (request.json)
          answers[i].json = label_as_json(predictions[i], top_of(request).has_value(), abstains);
        if (!request.json) answers[i].fields = labels_as_fields(predictions[i], columns, abstains, in_json);
      }
      return answers;
    };
  }
};

}  // namespace

const BuiltInTask& classifier_task() {
  static const ClassifierTask task;
  return task;
}

}  // namespace heed::tasks::detail
