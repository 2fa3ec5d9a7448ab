#include <algorithm>
#include <filesystem>
#include <heed/tasks/masked_language_model.hpp>

#include "../pages/pages.hpp"
#include "answers.hpp"
#include "supervised.hpp"

namespace heed::cli {
namespace {

/// The file itself, or those of a folder in the order of their names, without the hidden ones.
Names text_files(const std::string& path) {
  if (path.empty()) return {};
  if (!std::filesystem::is_directory(path)) return {path};
  Names files;
  for (const auto& entry : std::filesystem::directory_iterator(path)) {
    const bool hidden = entry.path().filename().string().starts_with('.');
    if (entry.is_regular_file() && !hidden) files.push_back(entry.path());
  }
  if (files.empty()) throw Error("{}: this folder holds no files", path);
  std::ranges::sort(files);
  return files;
}

Scores score_guesses(const Request& request, const tasks::MaskedLanguageModel& model,
                     const std::string& path) {
  return scores_of({request.model, path, model.history()},
                   model.evaluate(text_files(path), request.reading.options().encoding));
}

Training pretrain(const Request& request) {
  tasks::MaskedLmOptions masking = request.masking;
  masking.encoding = request.reading.options().encoding;
  // The test text is read last, which is late to find it missing.
  for (const std::string& file : text_files(request.test.file)) const datasets::LineReader opened(file);

  const auto start = std::chrono::steady_clock::now();
  const auto model = tasks::MaskedLanguageModel::train(
      text_files(request.data.file), text_files(request.dev.file), request.training, masking);
  Training training{.seconds = seconds_since(start), .history = model.history()};
  if (this_rank() != 0) return training;
  if (!request.dev.file.empty()) {
    training.dev = score_guesses(request, model, request.dev.file);
  } else if (!training.history.dev_score.empty()) {
    const std::string data = "the held-out part of " + request.data.file;
    training.dev =
        scores_of({request.model, data, training.history}, std::ranges::max(training.history.dev_score));
  }
  if (!request.test.file.empty()) training.test = score_guesses(request, model, request.test.file);
  return training;
}

Scores eval_guesses(const Request& request, Archive checkpoint) {
  return score_guesses(request, tasks::MaskedLanguageModel(std::exchange(checkpoint, {})), request.data.file);
}

std::string filling_as_json(const tasks::Filling& filling) {
  Names masks;
  for (const auto& guesses : filling.masks) masks.push_back(predictions_array("piece", guesses));
  return fmt::format("{{\"text\":{},\"masks\":[{}]}}\n", json_string(filling.text), joined(masks, ","));
}

/// Like "cat 0.6100 dog 0.2000 | sat 0.9000 lay 0.0400" for two masks.
std::string guesses_as_text(const tasks::Filling& filling) {
  Names masks;
  for (const auto& guesses : filling.masks) {
    Names pieces;
    for (const auto& [piece, probability] : guesses)
      pieces.push_back(fmt::format("{} {:.4f}", piece, probability));
    masks.push_back(joined(pieces, " "));
  }
  return joined(masks, " | ");
}

void predict_masks(const Request& request, Archive checkpoint) {
  const tasks::MaskedLanguageModel model(std::exchange(checkpoint, {}));
  Names columns{"predicted_text"};
  if (request.top) columns.emplace_back("guesses");
  std::size_t masks = 0;
  Answers answers(request);
  answers.stream(columns, [&](const Records& records) {
    std::string lines;
    for (const datasets::Record& record : records) {
      const tasks::Filling filling = model.fill(record.text, request.top.value_or(5));
      masks += filling.masks.size();
      std::vector<datasets::Field> fields{{columns.front(), filling.text}};
      if (request.top) fields.push_back({columns.back(), guesses_as_text(filling)});
      lines += request.json ? filling_as_json(filling) : answers.with_fields(record, fields);
    }
    return lines;
  });
  if (masks == 0) warn("the input has no [MASK] to fill in");
}

std::string explain_guesses(const Request& request, Archive checkpoint) {
  const tasks::MaskedLanguageModel model(std::exchange(checkpoint, {}));
  return attention_page(request.model, model.explain(request.text));
}

void print_lines(const Request& request) {
  for (const std::string& file : text_files(request.data.file)) {
    datasets::LineReader reader(file, request.reading.options().encoding);
    datasets::ReadSummary summary{.path = reader.name(), .format = datasets::Format::text};
    for (std::string line; reader.next(line);) {
      if (line.find_first_not_of(" \t") == std::string::npos) continue;
      print(fmt::format("{{\"text\":{}}}\n", json_string(line)));
      ++summary.examples;
    }
    summary.encoding = reader.encoding();
    summary.encoding_guessed = reader.encoding_guessed();
    summary.gzipped = reader.gzipped();
    announce(summary);
  }
}

}  // namespace

Task masked_lm_task() {
  return {.name = "masked-lm",
          .train = pretrain,
          .eval = eval_guesses,
          .predict = predict_masks,
          .attention = explain_guesses,
          .data = print_lines};
}

}  // namespace heed::cli
