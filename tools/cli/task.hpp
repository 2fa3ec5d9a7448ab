#pragma once

#include <heed/datasets/read.hpp>
#include <heed/tasks/classifier.hpp>
#include <heed/tasks/tagger.hpp>

#include "command.hpp"
#include "reading.hpp"

// The little that differs between the tasks, so that each command is written once.
namespace heed::cli {

struct TaggerTask {
  using Model = tasks::Tagger;
  static constexpr auto read = datasets::read_tagged;
};

struct ClassifierTask {
  using Model = tasks::Classifier;
  static constexpr auto read = datasets::read_labelled;
};

/// Reads a file, spells its labels as `labels` does, and says what it read. Throws if it has no examples.
template <class Task>
auto read_examples(const std::string& path, const datasets::ReadOptions& options,
                   const std::vector<std::string>& labels) {
  auto data = Task::read(path, options);
  if (!options.exact_labels) datasets::match_labels(data, labels);
  announce(data.summary);
  if (data.examples.empty()) throw Error("{}: it has no examples", path);
  return data;
}

inline Flag model_flag(std::string& path) {
  return {.name = "model", .target = &path, .help = "A trained model", .value = "MODEL.h5", .required = true};
}

inline Flag report_flag(std::string& path) {
  return {"--report", &path, "Write a page with curves, scores, confusions and mistakes", "PAGE.html"};
}

inline Flag pretokenized_flag(bool& pretokenized) {
  return {"--pretokenized", &pretokenized, "Split text at spaces alone"};
}

inline tasks::Input input_kind(bool pretokenized) {
  return pretokenized ? tasks::Input::pretokenized : tasks::Input::raw;
}

}  // namespace heed::cli
