#pragma once

#include <heed/tasks/detail/files/answers.hpp>
#include <heed/tasks/detail/files/file_audit.hpp>
#include <heed/tasks/detail/files/supervised_task.hpp>
#include <heed/tasks/detail/report/word_weights.hpp>

namespace heed::tasks::detail {

using TextData = datasets::Dataset<datasets::TextExample>;
using ExplainText = std::function<std::vector<WordWeight>(std::string_view text, std::string_view pair)>;

/// One record's answer, in the form that is asked for: as JSON, or as fields to add to it.
struct TextAnswer {
  Json json;
  std::vector<Field> fields;
};

inline bool is_unanswered(const Record& record, const Request& request) {
  return record.text.empty() && !request.answers_empty_texts;
}

/// `in_json` says whether the fields go into a JSON object.
using AnswerTexts = std::function<std::vector<TextAnswer>(const Records&, bool in_json)>;

TextData read_texts(const Request::Files& files, datasets::Target target,
                    const datasets::ReadOptions& options, const Names& labels);
void write_texts(const Request& request, datasets::Target target);

/// Writes what `answer` gives for the records of the input, with explanations if --explain is on.
void stream_text_answers(const Request& request, Names columns, const ExplainText& explain,
                         const AnswerTexts& answer);

/// Adds explanations to the first mistakes.
Report with_word_weights(const Report& report, const ExplainText& explain);

std::vector<TaskFlag> text_flags();
TaskFlag several_labels_flag();

/// What the tasks that answer for a whole text share.
template <class Own, datasets::Target target>
class TextTask : public SupervisedTask<Own, TextData> {
 public:
  void read(const Request& request) const override { write_texts(request, target); }

  void predict(Archive checkpoint, Request request) const override {
    read_as_in_training(request.reading, checkpoint);
    const Own model(std::exchange(checkpoint, {}));
    Names columns;
    const AnswerTexts answer = answers_of(model, request, columns);
    stream_text_answers(request, columns, explainer_of(model, request), answer);
  }

  void audit(const Request& request) const override {
    audit_file(request, read_texts(request.data, target, request.reading, {}), target);
  }

 protected:
  /// The result holds copies of what it needs. `columns` gets the names of its fields.
  virtual AnswerTexts answers_of(const Own& model, const Request& request, Names& columns) const = 0;

 private:
  static ExplainText explainer_of(const Own& model, const Request& request) {
    return [&](std::string_view text, std::string_view pair) {
      return model.reasons(text, pair, request.training.input);
    };
  }

  TextData read_files(const Request::Files& files, const datasets::ReadOptions& options,
                      const Names& labels) const override {
    return read_texts(files, target, options, labels);
  }

  Report score(const Own& model, const std::vector<datasets::TextExample>& texts,
               const Request& request) const override {
    return model.evaluate(texts, request.training.input);
  }

  Report for_page(const Report& report, const Own& model, const Request& request) const override {
    if (request.command.page.empty() && !is_on(request, "--explain")) return report;
    return with_word_weights(report, explainer_of(model, request));
  }

  Predictor predictor(const Archive& checkpoint, const Request& request) const override {
    const Own model(checkpoint);
    Names columns;
    return predictor_of(
        checkpoint, true, [=, answer = answers_of(model, request, columns)](const Records& records) {
          std::vector<TextAnswer> answers = answer(records, true);
          for (std::size_t i = 0; i < records.size() && is_on(request, "--explain"); ++i) {
            const auto weights = explainer_of(model, request)(records[i].text, records[i].pair);
            answers[i].json["explanation"] = explanation_as_json(weights, records[i].indent);
          }
          return json_lines(answers, &TextAnswer::json);
        });
  }
};

}  // namespace heed::tasks::detail
