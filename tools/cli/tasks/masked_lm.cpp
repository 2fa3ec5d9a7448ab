#include <algorithm>
#include <heed/tasks/masked_language_model.hpp>
#include <unordered_map>

#include "answers.hpp"
#include "supervised.hpp"
#include "text_files.hpp"

namespace heed::cli {
namespace {

Scores score_guesses(const Request& request, const tasks::MaskedLanguageModel& model,
                     const std::string& path) {
  return scores_of({request.model, path, model.history()},
                   model.evaluate(text_files(path), request.reading.options().encoding));
}

/// Reads every text once, to say what it is and to find its faults before any long work.
void survey_texts(const Request& request, const std::string& encoding) {
  for (const std::string& path : {request.data.file, request.dev.file, request.test.file}) {
    if (is_pipe(path))
      throw Error("{}: pre-training reads its text more than once, so it needs a file, not a pipe", path);
    check_outside(path, request.model);
    check_outside(path, request.report);
  }
  // Lines go by their hashes, and only those to score are kept: the training text may be larger than memory.
  const std::hash<std::string> hash;
  std::unordered_map<std::size_t, bool> is_learned;
  const auto lines_to_score = [&](const std::string& path) {
    std::vector<std::size_t> lines;
    if (!path.empty())
      survey_text(path, encoding, [&](const std::string& line) { lines.push_back(hash(line)); });
    for (const std::size_t line : lines) is_learned[line] = false;
    return lines;
  };
  const auto dev = lines_to_score(request.dev.file);
  const auto test = lines_to_score(request.test.file);
  survey_text(request.data.file, encoding, [&](const std::string& line) {
    if (const auto found = is_learned.find(hash(line)); found != is_learned.end()) found->second = true;
  });
  const auto learned = [&](std::size_t line) { return is_learned.at(line); };
  warn_of_overlap(std::ranges::count_if(dev, learned), dev.size(), "dev");
  warn_of_overlap(std::ranges::count_if(test, learned), test.size(), "test");
}

Training pretrain(const Request& request) {
  tasks::MaskedLmOptions masking = request.masking;
  masking.encoding = request.reading.options().encoding;
  survey_texts(request, masking.encoding);

  const auto start = std::chrono::steady_clock::now();
  const auto model = tasks::MaskedLanguageModel::train(
      text_files(request.data.file), text_files(request.dev.file), request.training, masking);
  Training training{.seconds = seconds_since(start), .history = model.history()};
  if (this_rank() != 0) return training;
  if (const auto& scores = model.dev_scores())
    training.dev = scores_of({request.model, name_of_dev(request), training.history}, *scores);
  if (!request.test.file.empty()) training.test = score_guesses(request, model, request.test.file);
  return training;
}

Scores eval_guesses(const Request& request, Archive checkpoint) {
  const std::string& path = request.data.file;
  check_outside(path, request.report);
  if (!is_pipe(path)) survey_text(path, request.reading.options().encoding, [](const std::string&) {});
  return score_guesses(request, tasks::MaskedLanguageModel(std::exchange(checkpoint, {})), path);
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
    for (const datasets::detail::SourceRecord& record : records) {
      const tasks::Filling filling = model.fill(record.text, request.top.value_or(5));
      masks += filling.masks.size();
      std::vector<datasets::detail::Field> fields{{columns.front(), filling.text}};
      if (request.top) fields.push_back({columns.back(), guesses_as_text(filling)});
      lines += request.json ? json_line(answer_as_json(filling)) : answers.with_fields(record, fields);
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
  read_text(request.data.file, request.reading.options().encoding,
            [](const std::string& line) { print(json_line({{"text", line}})); });
}

}  // namespace

Task masked_lm_task() {
  return {.train = pretrain,
          .eval = eval_guesses,
          .predict = predict_masks,
          .attention = explain_guesses,
          .data = print_lines};
}

}  // namespace heed::cli
