#include "options.hpp"

#include <unistd.h>
#include <algorithm>
#include <heed/core/threads.hpp>
#include <heed/datasets/data_path.hpp>
#include <heed/tasks/model_files.hpp>
#include <sstream>

#include "../output.hpp"

namespace heed::cli {
namespace {

/// The names between commas, or else the lines of the file that `given` names.
Names tag_names_in(const std::string& given, const std::string& encoding) {
  Names names;
  std::string name;
  if (!given.empty() && given.find(',') == std::string::npos) {
    for (datasets::LineReader file(given, encoding); file.next(name);) names.push_back(name);
    while (!names.empty() && names.back().empty()) names.pop_back();
  } else {
    for (std::istringstream list(given); std::getline(list, name, ',');) names.push_back(name);
  }
  for (std::string& padded : names) {
    padded = datasets::files::trim(padded);
    if (padded.empty() || padded.find(',') != std::string::npos)
      throw UsageError("--tag-names has a name that is empty or holds a comma");
  }
  return names;
}

datasets::ReadOptions reading_of(const Options& given) {
  datasets::ReadOptions options = given.request.reading;
  if (given.header || given.no_header) options.header = given.header;
  if (!given.tree_classes.empty()) options.tree_classes = std::stoi(given.tree_classes);
  options.tag_names = tag_names_in(given.tag_names, options.encoding);
  try {
    if (!given.format.empty()) options.format = datasets::detail::format_named(given.format);
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
  return options;
}

Flag flag_for(const tasks::detail::TaskFlag& own, Options& given) {
  if (own.value.empty()) return {own.name, &given.switches[own.name], own.help};
  if (own.value == "N")
    return number_flag(own.name, &given.whole_numbers[own.name], own.help, own.least, own.most);
  return number_flag(own.name, &given.real_numbers[own.name], own.help, own.least, own.most);
}

}  // namespace

tasks::Request request_of(const Options& given) {
  set_threads(given.threads);
  tasks::Request request = given.request;
  if (request.data.file.empty()) request.data.file = "-";
  request.reading = reading_of(given);
  request.write = [](std::string_view lines) { print(lines); };
  request.command.to_terminal = isatty(STDOUT_FILENO) != 0;
  request.flags.insert(given.switches.begin(), given.switches.end());
  const auto add = [&](const auto& numbers) {
    for (const auto& [name, number] : numbers) {
      if (number) request.flags[name] = *number;
    }
  };
  add(given.whole_numbers);
  add(given.real_numbers);

  tasks::TrainOptions& training = request.training;

  training.from = datasets::model_path(training.from);
  training.warn = warn;
  training.seed = static_cast<std::uint64_t>(given.seed);
  training.precision = chosen_precision(given.precision);
  if (given.pretokenized) training.input = tasks::Input::pretokenized;
  if (given.no_attention) training.attention = false;
  if (given.positions == "learned") training.positions = tasks::Positions::learned;
  if (given.positions == "sinusoidal") training.positions = tasks::Positions::sinusoidal;
  if (given.positions == "none") training.positions = tasks::Positions::none;
  if (training.width && training.heads && *training.width % *training.heads != 0)
    throw UsageError("--heads must divide --width");
  return request;
}

Names tasks_taking(std::string_view flag, std::string_view command) {
  Names names;
  for (const BuiltInTask* task : all_tasks()) {
    if (task->takes(flag, command)) names.push_back(task->name);
  }
  return names;
}

Command with_task_flags(Command command, Options& given) {
  for (const BuiltInTask* task : all_tasks()) {
    for (const tasks::detail::TaskFlag& own : task->flags) {
      if (!own.help.empty() && task->takes(own.name, command.name) &&
          std::ranges::count(command.flags, own.name, &Flag::name) == 0)
        command.flags.push_back(flag_for(own, given));
    }
  }
  for (Flag& flag : command.flags) {
    flag.tasks = tasks_taking(flag.name, command.name);
    if (flag.tasks.size() == all_tasks().size()) flag.tasks.clear();
  }
  return command;
}

Flag task_flag(Options& given) {
  Names names;
  for (const BuiltInTask* task : all_tasks()) names.push_back(task->name);
  return choice_flag("task", &given.task, "The kind of model", names, true);
}

Flag target_flag(Options& given) {
  return {"target", &given.request.data.answers, "The answer for each line of the file", "FILE"};
}

Flag pretokenized_flag(Options& given) {
  return {"--pretokenized", &given.pretokenized, "Split text at spaces alone"};
}

Flags reading_flags(Options& given) {
  const Flags flags{
      {"--encoding", &given.request.reading.encoding,
       "Of all text files, by a name that iconv knows (default: UTF-8)", "NAME"},
      {"--format", &given.format,
       "conllu, conll, word-tag, csv, tsv, xlsx, json, jsonl, fasttext, label-text, trees, "
       "folders or text",
       "NAME"},
      {"--sheet", &given.request.reading.sheet, "Which sheet of a workbook (default: the first)", "NAME|N"},
      {"--text-column", &given.request.reading.text_column, "Where the text is, counting from 1", "NAME|N"},

      {"--pair-column", &given.request.reading.pair_column, "Where the second text of a pair is", "NAME|N"},
      {"--label-column", &given.request.reading.label_column,
       "Where the answer is; A,B,C are a 0/1 column for each label", "NAME|N"},
      {"--label-separator", &given.request.reading.label_separator,
       "What stands between the labels in a cell (default: detected)", "TEXT"},

      {"--tag-column", &given.request.reading.tag_column,
       "Where the tag is (default: as the model learned, or detected)", "upos|xpos|NAME|N"},

      {"--tag-names", &given.tag_names, "What the tags 0, 1, 2... stand for", "O,B-PER,...|FILE"},
      opposing("--no-header", {"--header", &given.header, "The first row names the columns"}),
      {"--no-header", &given.no_header, "The first row is an example"},
      {"--skip-invalid", &given.request.reading.skip_invalid, "Skip and count malformed examples"},
      {"--exact-labels", &given.request.reading.exact_labels,
       "Make a class of each label just as it is written"},

      choice_flag("--tree-classes", &given.tree_classes,
                  "Trees: keep five classes, or make two and skip the neutral one", {"2", "5"}),

      {"--all-phrases", &given.request.reading.all_phrases, "Trees: every phrase is an example"}};
  return under("Reading files", flags);
}

Flag model_flag(Options& given) {
  return {"model", &given.model, "A trained model, or a Hugging Face model by its folder or name",
          "MODEL.h5|FOLDER|NAME", true};
}

Flag report_flag(Options& given) {
  return {"--report", &given.request.command.page, "Write a page with curves, scores and mistakes",
          "PAGE.html"};
}

Flag training_precision_flag(std::string& name) {
  return choice_flag("--precision", &name, "Of the matrix products (default: auto, the fastest on this CPU)",
                     {"auto", "float32", "bf16", "int16"});
}

Flag predicting_precision_flag(Options& given) {
  return choice_flag("--precision", &given.precision,
                     "Of the products; int8 is as by quantize (default: auto, as trained)",
                     {"auto", "float32", "bf16", "int16", "int8"});
}

std::optional<Precision> chosen_precision(const std::string& name) {
  if (name.empty() || name == "auto") return std::nullopt;
  return heed::detail::precision_named(name);
}

Archive read_model(const Options& given) {
  const std::optional<Precision> precision = chosen_precision(given.precision);
  return precision ? tasks::with_precision(tasks::read_model(given.model), *precision)
                   : tasks::read_model(given.model);
}

const BuiltInTask& named_task(const Options& given, const tasks::Request& request,
                              const Arguments& arguments) {
  const BuiltInTask& task = built_in_task(given.task)->chosen_by(request);
  check_apply(arguments, task.name);
  return task;
}

const BuiltInTask& task_of(const Archive& checkpoint, const Arguments& arguments) {
  if (checkpoint.contains("training"))
    note(fmt::format(
        "{} is the state of an unfinished run: its latest weights, without calibration or a linear model",
        checkpoint.source()));
  if (checkpoint.contains("config/unused_tensors")) {
    warn(fmt::format("{}: Heed does not use these tensors, so its answers may differ from the author's: {}",
                     checkpoint.source(), checkpoint.text("config/unused_tensors")));
  }
  const BuiltInTask& task = *built_in_task(tasks::task_of(checkpoint).name);
  check_apply(arguments, task.name);
  return task;
}

}  // namespace heed::cli
