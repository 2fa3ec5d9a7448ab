#pragma once

#include "answers.hpp"
#include "supervised.hpp"

// What the tasks that answer for a whole text share.
namespace heed::cli {

using TextExamples = std::span<const datasets::TextExample>;
using FindReasons = std::function<std::vector<tasks::Reason>(std::string_view text, std::string_view pair)>;

datasets::Dataset<datasets::TextExample> read_text_examples(const DataFiles& files, datasets::Target target,
                                                            const datasets::ReadOptions& options,
                                                            const Names& labels);

/// For `heed data`.
void print_text_examples(const Request& request, datasets::Target target);
FileAudit audit_text_examples(const Request& request, datasets::Target target);

/// The second text of each record; or nothing, if none has one.
Names second_texts_of(const Records& records);

/// One record's answer, in both forms.
struct TextAnswer {
  Json json;
  std::vector<datasets::detail::Field> fields;
};

/// `in_json` says whether the fields go into a JSON object.
using AnswerTexts = std::function<std::vector<TextAnswer>(const Records&, bool in_json)>;

/// Prints what `answer` gives for the records of the input, and with --explain, the reasons.
void stream_text_answers(const Request& request, Names columns, const FindReasons& reasons,
                         const AnswerTexts& answer);

FindReasons reasons_of(const Request& request, const auto& model) {
  return [&](std::string_view text, std::string_view pair) {
    return model.reasons(text, pair, request.input());
  };
}

/// Gives the first mistakes their reasons, if there is to be a report that shows them.
void add_reasons(const Request& request, std::vector<tasks::Mistake>& mistakes, const FindReasons& reasons);

/// The `Kind` of a task, but for what depends on its class.
template <class TaskModel, datasets::Target target>
struct TextKind {
  using Model = TaskModel;

  static auto read(const DataFiles& files, const datasets::ReadOptions& options, const Names& labels) {
    return read_text_examples(files, target, options, labels);
  }

  static auto evaluate(const Request& request, const Model& model, TextExamples texts) {
    return model.evaluate(texts, request.input());
  }

  static void explain(const Request& request, const Model& model, auto& evaluation) {
    add_reasons(request, evaluation.mistakes, reasons_of(request, model));
  }

  static std::string attention(const Request& request, Archive checkpoint) {
    const Model model(std::exchange(checkpoint, {}));
    return attention_page(request.model, model.explain(request.text, request.input()));
  }

  static void data(const Request& request) { print_text_examples(request, target); }
  static FileAudit audit(const Request& request) { return audit_text_examples(request, target); }
};

}  // namespace heed::cli
