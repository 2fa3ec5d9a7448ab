#pragma once

#include <chrono>
#include <heed/core/ranks.hpp>
#include <heed/datasets/records.hpp>
#include <heed/datasets/split.hpp>
#include <heed/tasks/model_files.hpp>
#include <unordered_set>
#include <utility>

#include "../output/text.hpp"
#include "task.hpp"

// `train` and `eval` for the tasks that learn from examples with answers. Such a task has a `Kind`, with:
//
//   Model                                         its class in heed::tasks
//   read(files, options, labels)                  examples and summary, with labels spelt as in `labels`
//   train                                         the function of `Model` that takes those examples
//   evaluate(request, model, examples)            its evaluation
//   explain(request, model, evaluation)           optional: adds what only a report needs
namespace heed::cli {

inline double seconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

inline Names labels_in(const Archive& checkpoint) {
  return checkpoint.contains("vocabulary/labels") ? checkpoint.texts("vocabulary/labels") : Names();
}

inline std::string name_of_dev(const Request& request) {
  return request.dev.file.empty() ? "the held-out part of " + request.data.file : request.dev.file;
}

inline void warn_of_overlap(Index repeated, std::size_t all, std::string_view part) {
  if (repeated > 0) warn(fmt::format("{} of the {} {} texts also occur in training", repeated, all, part));
}

/// The texts for a teacher, from a file in any format that `predict` reads; none if there is no file.
inline std::vector<datasets::TextExample> read_unlabelled(const std::string& file,
                                                          const datasets::ReadOptions& reading) {
  std::vector<datasets::TextExample> texts;
  if (file.empty()) return texts;
  datasets::ReadOptions options{.encoding = reading.encoding};
  options.usual_columns = reading.usual_columns;
  datasets::RecordReader reader(file, options);
  while (auto record = reader.next()) {
    if (!record->text.empty())
      texts.push_back({.text = std::move(record->text), .pair = std::move(record->pair)});
  }
  announce(reader.summary());
  if (texts.empty()) throw Error("{}: it has no text", file);
  return texts;
}

inline void leave_out(const std::vector<std::uint64_t>& test,
                      std::vector<datasets::TextExample>& unlabelled) {
  const std::unordered_set hashes(test.begin(), test.end());
  const auto count = std::erase_if(
      unlabelled, [&](const auto& text) { return hashes.contains(datasets::detail::text_hash(text)); });
  if (unlabelled.empty()) throw Error("all of the unlabelled text is also in the test set");
  if (count > 0) note(fmt::format("left out {} unlabelled texts that are in the test set", count));
}

/// The labels of a published model are in the order of the numbers that its data set had.
inline void name_numbered_labels(datasets::Dataset<datasets::TextExample>& data, const Names& labels) {
  std::map<std::string, std::string> names;
  for (std::size_t i = 0; i < labels.size(); ++i) names[std::to_string(i)] = labels[i];
  const auto is_number = [&](const auto& entry) {
    return names.contains(entry.first) && std::ranges::count(labels, entry.first) == 0;
  };
  const auto& found = data.summary.labels;
  // With fewer classes than the model, the numbers would mean something else.
  if (!found.contains("0") || !found.contains(std::to_string(labels.size() - 1)) ||
      !std::ranges::all_of(found, is_number))
    return;
  note(fmt::format("taking the labels from 0 on for the model's {:.200}", joined(labels, ", ")));
  for (datasets::TextExample& example : data.examples) {
    for (std::string& label : example.labels) label = names.at(label);
  }
}

template <class Kind>
Scores scores_on(std::string_view data, const Request& request, const typename Kind::Model& model,
                 auto evaluation) {
  if constexpr (requires { Kind::explain(request, model, evaluation); })
    Kind::explain(request, model, evaluation);
  const auto complete = std::move(evaluation);
  return scores_of({request.model, data, model.history()}, complete);
}

/// Says what was read. `published` are the labels of a published model, if they are. Throws if there are no
/// examples.
template <class Kind>
auto read_examples(const DataFiles& files, const datasets::ReadOptions& options, const Names& labels,
                   const Names& published) {
  auto data = Kind::read(files, options, labels);
  announce(data.summary);
  if (data.examples.empty()) throw Error("{}: it has no examples", files.file);
  if constexpr (requires { name_numbered_labels(data, published); }) {
    if (!published.empty()) name_numbered_labels(data, published);
  }
  return data;
}

template <class Kind>
Training train_on_examples(const Request& request) {
  datasets::ReadOptions reading = request.reading.options();
  constexpr bool has_labels = requires(const typename Kind::Model& model) { model.labels(); };
  const std::string& base = request.training.from;
  Archive parent = base.empty() || request.training.replace_labels ? Archive() : tasks::read_model(base);
  parent.erase("parameters");
  Names labels = has_labels ? labels_in(parent) : Names();
  const Names published = parent.contains("history") ? Names() : labels;
  reading.usual_columns = usual_columns_of(parent);
  auto [train, summary] = read_examples<Kind>(request.data, reading, labels, published);
  for (const auto& [label, count] : summary.labels) labels.push_back(label);
  reading.usual_columns = summary.column_names;
  reading.label_separator = summary.label_separator;
  reading.all_phrases = false;  // scores are of whole sentences

  decltype(train) dev;
  decltype(train) test;
  if (!request.dev.file.empty()) dev = read_examples<Kind>(request.dev, reading, labels, published).examples;
  if (!request.test.file.empty())
    test = read_examples<Kind>(request.test, reading, labels, published).examples;
  warn_of_overlap(datasets::count_overlap(train, test), test.size(), "test");
  if (const Index learned = tasks::count_learned(parent, datasets::detail::text_hashes(test)); learned > 0)
    warn(fmt::format("{} has learned about {} of the {} test texts, so the test score flatters", base,
                     learned, test.size()));

  tasks::TrainOptions options = request.training;
  options.annotations = request.reading.annotations(summary);
  auto unlabelled = read_unlabelled(request.unlabelled, reading);
  if (!unlabelled.empty()) leave_out(datasets::detail::text_hashes(test), unlabelled);
  options.unlabelled = unlabelled;
  const auto start = std::chrono::steady_clock::now();
  const auto model = Kind::train(train, dev, options);
  Training training{
      .examples = model.history().examples, .seconds = seconds_since(start), .history = model.history()};
  if (this_rank() != 0) return training;
  if (const auto& scores = model.dev_scores())
    training.dev = scores_on<Kind>(name_of_dev(request), request, model, *scores);
  if (!test.empty())
    training.test = scores_on<Kind>(request.test.file, request, model, Kind::evaluate(request, model, test));
  return training;
}

template <class Kind>
Scores eval_on_examples(const Request& request, Archive checkpoint) {
  const Names labels = labels_in(checkpoint);
  const bool is_published = !checkpoint.contains("history");
  const typename Kind::Model model(std::exchange(checkpoint, {}));
  auto data =
      read_examples<Kind>(request.data, request.reading.options(), labels, is_published ? labels : Names());
  return scores_on<Kind>(request.data.file, request, model, Kind::evaluate(request, model, data.examples));
}

}  // namespace heed::cli
