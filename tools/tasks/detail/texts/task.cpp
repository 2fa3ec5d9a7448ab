#include <cstdlib>
#include <heed/tasks/detail/report/word_weights.hpp>
#include <heed/tasks/detail/texts/task.hpp>

namespace heed::tasks::detail {

TextData read_texts(const Request::Files& files, datasets::Target target,
                    const datasets::ReadOptions& options, const Names& labels) {
  auto data = files.answers.empty() ? datasets::read_texts(files.file, target, options)
                                    : datasets::read_texts(files.file, files.answers, target, options);
  if (!options.exact_labels && target != datasets::Target::value) datasets::match_labels(data, labels);
  return data;
}

void write_texts(const Request& request, datasets::Target target) {
  const TextData data = read_texts(request.data, target, request.reading, {});
  announce(request, data.summary);
  for (const datasets::TextExample& example : data.examples) {
    Json line{{"text", example.text}};
    if (!data.summary.column_names.pair.empty()) line["pair"] = example.pair;
    if (target == datasets::Target::label) line["label"] = example.labels[0];
    if (target == datasets::Target::labels) line["labels"] = example.labels;
    if (target == datasets::Target::value) line["value"] = example.value;
    write(request, json_line(line));
  }
}

void stream_text_answers(const Request& request, Names columns, const ExplainText& explain,
                         const AnswerTexts& answer) {
  const bool explains = is_on(request, "--explain");
  if (explains) columns.emplace_back("explanation");
  Answers answers(request);
  const bool is_json = answers.reader().format() == datasets::Format::jsonl;
  const char* no_colour = std::getenv("NO_COLOR");
  const bool in_colour = explains && !request.json && answers.is_plain() && request.command.to_terminal &&
                         (no_colour == nullptr || *no_colour == '\0');
  bool has_met_tab = false;
  answers.stream(columns, [&](const Records& records) {
    std::vector<TextAnswer> all = answer(records, is_json);
    std::string lines;
    for (std::size_t i = 0; i < records.size(); ++i) {
      const Record& record = records[i];
      auto& [json, fields] = all[i];
      if (answers.is_plain() && record.pair.empty() && record.text.find('\t') != std::string::npos &&
          !std::exchange(has_met_tab, true))
        warn(request, "a tab is read as a space; if it separates a pair of texts, add --pair-column 2");
      const auto found =
          explains && !record.text.empty() ? explain(record.text, record.pair) : std::vector<WordWeight>();
      if (explains && request.json) json["explanation"] = explanation_as_json(found, record.indent);
      if (explains && !request.json) {
        fields.push_back(
            {columns.back(),
             is_json ? printable_json(explanation_as_json(found, record.indent)) : top_words(found),
             is_json});
      }
      lines += request.json ? json_line(json) : answers.with_fields(record, fields);
      if (!in_colour || found.empty()) continue;
      answers.write(std::exchange(lines, {}));
      write(request, in_colours(record.text, record.pair, found));
    }
    return lines;
  });
}

Report with_word_weights(const Report& report, const ExplainText& explain) {
  ReportData data = ReportData::of(report);
  // Each word costs a forward pass, so their number is limited, and texts are cut as on the page.
  ReportData::Mistakes& list = data.mistakes.back();
  for (Index words_left = 1'000; const Mistake& mistake : list.all) {
    if (words_left <= 0) break;
    list.word_weights.push_back(explain(start_of(mistake.text, shown_bytes_of_mistake),
                                        start_of(mistake.pair, shown_bytes_of_mistake)));
    words_left -= std::ssize(list.word_weights.back());
  }
  return Report(std::move(data));
}

std::vector<TaskFlag> text_flags() {
  return backbone_flags() + answer_column_flags() +
         shared_flags(
             "--teacher --unlabelled --folds --pair-column --tree-classes --all-phrases --pretokenized") +
         std::vector<TaskFlag>{{"--explain", "predict", "Give the words that drove each answer"}};
}

TaskFlag several_labels_flag() {
  return {"--multi-label", "train audit data", "A text may have any number of labels"};
}

}  // namespace heed::tasks::detail
