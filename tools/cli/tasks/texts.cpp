#include "texts.hpp"

#include "../output/reasons.hpp"

namespace heed::cli {

using datasets::Target;

datasets::Dataset<datasets::TextExample> read_text_examples(const DataFiles& files, Target target,
                                                            const datasets::ReadOptions& options,
                                                            const Names& labels) {
  auto data = files.target.empty() ? datasets::read_texts(files.file, target, options)
                                   : datasets::read_texts(files.file, files.target, target, options);
  if (!options.exact_labels && target != Target::value) datasets::match_labels(data, labels);
  return data;
}

void print_text_examples(const Request& request, Target target) {
  const auto data = read_text_examples(request.data, target, request.reading.options(), {});
  announce(data.summary);
  for (const datasets::TextExample& example : data.examples) {
    const std::string pair =
        data.summary.column_names.pair.empty() ? "" : ",\"pair\":" + json_text(example.pair);
    const std::string answer = target == Target::label    ? "\"label\":" + json_text(example.labels[0])
                               : target == Target::labels ? "\"labels\":" + json_text(example.labels)
                                                          : "\"value\":" + json_text(example.value);
    print(fmt::format("{{\"text\":{}{},{}}}\n", json_text(example.text), pair, answer));
  }
}

FileAudit audit_text_examples(const Request& request, Target target) {
  return audit_of_file(
      read_text_examples(request.data, target, request.reading.options(), {}),
      [&](const auto& texts) { return tasks::audit(texts, target, request.folds, request.training); });
}

Names second_texts_of(const Records& records) {
  Names pairs;
  if (std::ranges::all_of(records,
                          [](const datasets::detail::SourceRecord& record) { return record.pair.empty(); }))
    return pairs;
  for (const datasets::detail::SourceRecord& record : records) pairs.push_back(record.pair);
  return pairs;
}

void stream_text_answers(const Request& request, Names columns, const FindReasons& reasons,
                         const AnswerTexts& answer) {
  if (request.explain) columns.emplace_back("explanation");
  Answers answers(request);
  const bool is_json = answers.reader().format() == datasets::Format::jsonl;
  const bool in_colour = request.explain && !request.json && answers.is_plain() && takes_colour();
  bool has_met_tab = false;
  answers.stream(columns, [&](const Records& records) {
    std::vector<TextAnswer> all = answer(records, is_json);
    std::string lines;
    for (std::size_t i = 0; i < records.size(); ++i) {
      const datasets::detail::SourceRecord& record = records[i];
      auto& [json, fields] = all[i];
      if (answers.is_plain() && record.pair.empty() && record.text.find('\t') != std::string::npos &&
          !std::exchange(has_met_tab, true))
        warn("a tab is read as a space; if it separates a pair of texts, add --pair-column 2");
      const auto found = request.explain && !record.text.empty() ? reasons(record.text, record.pair)
                                                                 : std::vector<tasks::Reason>();
      if (request.explain && request.json) json["explanation"] = reasons_as_json(found, record.indent);
      if (request.explain && !request.json) {
        fields.push_back(
            {columns.back(),
             is_json ? json_text(reasons_as_json(found, record.indent)) : weightiest_words(found), is_json});
      }
      lines += request.json ? json_line(json) : answers.with_fields(record, fields);
      if (!in_colour || found.empty()) continue;
      Answers::print(std::exchange(lines, {}));
      print(in_colours(record.text, record.pair, found));
    }
    return lines;
  });
}

void add_reasons(const Request& request, std::vector<tasks::Mistake>& mistakes, const FindReasons& reasons) {
  // A word costs a reading of up to 64, so the words are rationed, and only those that a page shows count.
  Index words_left = request.report.empty() ? 0 : 1'000;
  for (tasks::Mistake& mistake : mistakes) {
    if (words_left <= 0) return;
    mistake.reasons = reasons(start_of(mistake.text, shown_bytes_of_mistake),
                              start_of(mistake.pair, shown_bytes_of_mistake));
    words_left -= std::ssize(mistake.reasons);
  }
}

}  // namespace heed::cli
