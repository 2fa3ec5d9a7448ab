#include "task.hpp"

#include <algorithm>
#include <filesystem>
#include <heed/core/threads.hpp>
#include <heed/tasks/model_files.hpp>

namespace heed::cli {
namespace {

struct NamedTask {
  std::string name;
  Task task;
  std::vector<Trait> traits;
};

const std::vector<NamedTask>& all_tasks() {
  using enum Trait;
  static const std::vector<NamedTask> all{
      {"tagger",
       tagger_task(),
       {tags_words, finds_words, has_labels, weighs_classes, can_be_taught, ranks_answers, reads_examples,
        reads_words, chooses_positions, takes_a_bert}},
      {"parser",
       parser_task(),
       {parses, finds_words, reads_examples, reads_words, chooses_positions, takes_a_bert}},
      {"classifier",
       classifier_task(),
       {reads_whole_texts, labels_texts, has_labels, weighs_classes, can_be_taught, has_answer_column,
        ranks_answers, reads_examples, reads_words, chooses_positions, takes_a_bert}},
      {"multi-label",
       multi_label_task(),
       {reads_whole_texts, labels_texts, has_several_labels, has_labels, can_be_taught, has_answer_column,
        reads_examples, reads_words, chooses_positions, takes_a_bert}},
      {"regressor",
       regressor_task(),
       {reads_whole_texts, can_be_taught, has_answer_column, reads_examples, reads_words, chooses_positions,
        takes_a_bert}},
      {"translator",
       translator_task(),
       {translates, has_answer_column, reads_examples, learns_subwords, chooses_positions}},
      {"masked-lm", masked_lm_task(), {fills_masks, ranks_answers, learns_subwords, takes_a_bert}}};
  return all;
}

/// `automatic` if it cannot be told beforehand, as of a pipe.
datasets::Format format_of_tagged_file(const Request& request) {
  datasets::ReadOptions options = request.reading.options();
  std::error_code missing;
  if (options.format != datasets::Format::automatic ||
      !std::filesystem::is_regular_file(request.data.file, missing)) {
    return options.format;
  }
  options.skip_invalid = true;
  try {
    return datasets::read_tagged(request.data.file, options).summary.format;
  } catch (const Error&) {
    return datasets::Format::automatic;  // it may need the model's column; if not, the real reading says why
  }
}

}  // namespace

Names task_names() {
  Names names;
  for (const NamedTask& task : all_tasks()) names.push_back(task.name);
  return names;
}

bool has_trait(std::string_view task, Trait trait) {
  const auto found = std::ranges::find(all_tasks(), task, &NamedTask::name);
  return found != all_tasks().end() && std::ranges::count(found->traits, trait) > 0;
}

Flag only_for(Trait trait, Flag flag) {
  flag.tasks = task_names();
  std::erase_if(flag.tasks, [&](const std::string& task) { return !has_trait(task, trait); });
  return flag;
}

Task task_named(std::string_view name, const Arguments& arguments) {
  const auto found = std::ranges::find(all_tasks(), name, &NamedTask::name);
  // Any model refuses a checkpoint without a head, or of an unknown task, and says why.
  if (found == all_tasks().end()) return all_tasks().front().task;
  check_apply(arguments, name);
  return found->task;
}

Task task_asked_for(const Request& request, const Arguments& arguments) {
  const bool has_several = request.multi_label || request.reading.implies_several_labels();
  return task_named(
      has_several && has_trait(request.task, Trait::labels_texts) ? "multi-label" : request.task, arguments);
}

Scores evaluate(const Task& task, Request& request, Archive checkpoint) {
  request.reading.follow(checkpoint, [&] { return format_of_tagged_file(request); });
  return task.eval(request, std::move(checkpoint));
}

std::pair<Task, Archive> open_model(const Request& request, const Arguments& arguments) {
  set_threads(request.threads);
  Archive checkpoint = read_model(request);
  if (checkpoint.contains("training")) {
    note(fmt::format(
        "{} is the state of an unfinished run: its latest weights, without calibration or a linear model",
        checkpoint.source()));
  }
  const Task task = task_named(checkpoint.text("task"), arguments);
  return {task, std::move(checkpoint)};
}

}  // namespace heed::cli
