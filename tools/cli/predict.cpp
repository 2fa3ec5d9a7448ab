#include <unistd.h>

#include <algorithm>
#include <heed/core/threads.hpp>
#include <heed/datasets/records.hpp>
#include <utility>

#include "output.hpp"
#include "task.hpp"

namespace heed::cli {
namespace {

using datasets::Format;
using datasets::Record;
using datasets::RecordReader;

struct PredictRequest {
  std::string model;
  std::string file = "-";
  ReadingFlags reading;
  std::optional<int> top;
  int threads = 0;
  bool pretokenized = false;
  bool json = false;
};

/// Prints the user's text exactly, unless a terminal would obey its control characters.
void print_answer(std::string_view lines) {
  static const bool is_terminal = isatty(STDOUT_FILENO) != 0;
  while (is_terminal && !lines.empty()) {
    const std::size_t end = std::min(lines.find_first_of("\t\n"), lines.size() - 1);
    print(printable(lines.substr(0, end)) + lines[end]);  // answers end in a newline
    lines.remove_prefix(end + 1);
  }
  print(lines);
}

bool takes_fields(Format format) {
  return format == Format::csv || format == Format::tsv || format == Format::jsonl;
}

/// Hands `answer` the records that have arrived, many at a time, and never waits while it holds one.
void stream_records(RecordReader& reader, const std::function<void(const std::vector<Record>&)>& answer) {
  constexpr std::size_t most_bytes = 256U << 10U;
  constexpr std::size_t most_records = 512;
  std::vector<Record> pending;
  std::size_t bytes = 0;
  std::size_t wanted = 1;  // it starts small, so that the first answer comes at once
  const auto settle = [&] {
    answer(std::exchange(pending, {}));
    flush();
    bytes = 0;
    wanted = std::min(2 * wanted, most_records);
  };
  try {
    while (auto record = reader.next()) {
      bytes += record->source.size();
      pending.push_back(std::move(*record));
      if (pending.size() >= wanted || bytes >= most_bytes || !reader.ready()) settle();
    }
  } catch (const Error&) {
    settle();  // all that came before the fault
    throw;
  }
  settle();
}

std::vector<std::string> texts_of(const std::vector<Record>& records) {
  std::vector<std::string> texts;
  texts.reserve(records.size());
  for (const Record& record : records) texts.push_back(record.text);
  return texts;
}

/// Keeps the words of records that come with them, and splits the others.
std::vector<tasks::Tagging> tag_records(const tasks::Tagger& tagger, const std::vector<Record>& records,
                                        tasks::Input input) {
  std::vector<std::string> texts;
  std::vector<std::vector<std::string>> sentences;
  for (const Record& record : records) {
    texts.push_back(record.tokens.empty() ? record.text : "");
    sentences.push_back(record.tokens);
  }
  std::vector<tasks::Tagging> taggings = tagger.tag_all(texts, input);
  std::vector<std::vector<std::string>> tags = tagger.tag_tokens(sentences);
  for (std::size_t i = 0; i < records.size(); ++i) {
    if (!sentences[i].empty()) taggings[i] = {std::move(sentences[i]), std::move(tags[i])};
  }
  return taggings;
}

std::string tagging_lines(const PredictRequest& request, const RecordReader& reader, const Record& record,
                          const tasks::Tagging& tagging) {
  const auto& [tokens, tags] = tagging;
  const Format format = reader.format();
  if (request.json)
    return fmt::format("{{\"tokens\":{},\"tags\":{}}}\n", json_strings(tokens), json_strings(tags));
  if (format == Format::conllu || format == Format::conll) return reader.with_tags(record, tags);
  if (format == Format::jsonl) {
    std::vector<datasets::Field> fields;
    if (record.tokens.empty()) fields.push_back({"predicted_tokens", json_strings(tokens), true});
    fields.push_back({"predicted_tags", json_strings(tags), true});
    return reader.with_fields(record, fields);
  }
  std::string line;
  for (std::size_t i = 0; i < tokens.size(); ++i)
    line += fmt::format("{}{}/{}", i > 0 ? " " : "", tokens[i], tags[i]);
  return takes_fields(format) ? reader.with_fields(record, {{"predicted_tags", line}}) : line + '\n';
}

void predict_tags(const PredictRequest& request, const tasks::Tagger& tagger, RecordReader& reader) {
  if (!request.json) print_answer(reader.header({"predicted_tags"}));
  stream_records(reader, [&](const std::vector<Record>& records) {
    const auto taggings = tag_records(tagger, records, input_kind(request.pretokenized));
    for (std::size_t i = 0; i < records.size(); ++i) {
      print_answer(tagging_lines(request, reader, records[i], taggings[i]));
    }
  });
}

std::string predictions_as_json(const std::vector<tasks::Prediction>& predictions, bool with_top) {
  const auto members = [](const tasks::Prediction& prediction) {
    return fmt::format(R"("label":{},"probability":{:#.7g})", json_string(prediction.label),
                       prediction.probability);
  };
  if (!with_top) return fmt::format("{{{}}}\n", members(predictions.front()));
  std::string top;
  for (const auto& prediction : predictions)
    top += fmt::format("{}{{{}}}", top.empty() ? "" : ",", members(prediction));
  return fmt::format("{{{},\"top\":[{}]}}\n", members(predictions.front()), top);
}

/// `names` has two for each prediction.
std::string prediction_lines(const RecordReader& reader, const Record& record,
                             const std::vector<std::string>& names,
                             const std::vector<tasks::Prediction>& predictions) {
  std::vector<datasets::Field> fields;
  for (const auto& [label, probability] : predictions) {
    fields.push_back({names[fields.size()], label});
    fields.push_back({names[fields.size()], fmt::format("{:.4f}", probability), true});
  }
  if (takes_fields(reader.format())) return reader.with_fields(record, fields);
  std::string line;
  for (const auto& field : fields) line += printable(field.value) + '\t';
  line.back() = '\n';
  return line;
}

void predict_labels(const PredictRequest& request, const tasks::Classifier& classifier,
                    RecordReader& reader) {
  const int top = std::min(request.top.value_or(1), static_cast<int>(classifier.labels().size()));
  std::vector<std::string> names{"predicted_label", "probability"};
  for (int rank = 2; rank <= top; ++rank) {
    names.insert(names.end(), {fmt::format("predicted_label_{}", rank), fmt::format("probability_{}", rank)});
  }
  if (!request.json) print_answer(reader.header(names));
  stream_records(reader, [&](const std::vector<Record>& records) {
    const auto predictions =
        classifier.classify_all(texts_of(records), top, input_kind(request.pretokenized));
    for (std::size_t i = 0; i < records.size(); ++i) {
      print_answer(request.json ? predictions_as_json(predictions[i], request.top.has_value())
                                : prediction_lines(reader, records[i], names, predictions[i]));
    }
  });
}

template <class Model>
void predict_all(const PredictRequest& request, Archive checkpoint,
                 void (*predict)(const PredictRequest&, const Model&, RecordReader&)) {
  const Model model(std::exchange(checkpoint, {}));
  RecordReader reader(request.file, request.reading.options());
  predict(request, model, reader);
  // Plain UTF-8 lines leave nothing to tell.
  const datasets::ReadSummary summary = reader.summary();
  if (summary.format != Format::text || summary.encoding_guessed || !summary.skipped.empty())
    announce(summary);
}

void run_predict(const PredictRequest& request) {
  set_threads(request.threads);
  Archive checkpoint = read_archive(request.model);
  const std::string task = checkpoint.text("task");
  if (task == "tagger" && request.top) throw UsageError("--top is for classifiers, and this is a tagger");
  if (task == "classifier") {
    predict_all(request, std::move(checkpoint), predict_labels);
  } else {
    predict_all(request, std::move(checkpoint),
                predict_tags);  // for any other task, says why it cannot be run
  }
}

}  // namespace

Command predict_command() {
  const auto request = std::make_shared<PredictRequest>();
  return {
      .name = "predict",
      .summary = "Tag or classify text, a line at a time",
      .examples = {"echo 'I saw a saw' | heed predict tagger.h5"},
      .flags = request->reading.after(
          {model_flag(request->model),
           {"file", &request->file, "Plain text, unless --format or the extension says otherwise", "FILE|-"},
           json_flag(request->json),
           {.name = "--top",
            .target = &request->top,
            .help = "List the K best labels",
            .value = "K",
            .least = 1},
           threads_flag(request->threads),
           pretokenized_flag(request->pretokenized)}),
      .run = [request](const Arguments&) { run_predict(*request); }};
}

}  // namespace heed::cli
