#include <algorithm>
#include <filesystem>
#include <heed/core/ranks.hpp>

#include "../arguments/options.hpp"
#include "../output.hpp"

namespace heed::cli {
namespace {

bool is_same_path(const std::string& first, const std::string& second) {
  const auto resolved = [](const std::string& path) {
    std::error_code failure;
    const auto whole = std::filesystem::weakly_canonical(std::filesystem::absolute(path), failure);
    return failure ? std::filesystem::path(path) : whole;
  };
  return !first.empty() && resolved(first) == resolved(second);
}

/// Fails before the data is read if a result could not be written, or would replace an input.
void check_outputs(const tasks::Request& request) {
  const tasks::TrainOptions& options = request.training;
  const std::string& page = request.command.page;
  const std::string run_file = optim::detail::resume_file(options.out);
  if (is_same_path(page, options.out)) throw UsageError("--report and --out name the same file");
  if (is_same_path(page, run_file))
    throw UsageError("--report would replace {}, which holds the run", run_file);
  Names inputs{options.vectors, options.teacher, request.unlabelled, request.labels};
  for (const tasks::Request::Files& files : {request.data, request.dev, request.test}) {
    inputs.insert(inputs.end(), {files.file, files.answers});
  }
  check_not_an_input(options.out, inputs);
  inputs.push_back(options.from);  // --out alone may replace it, to fine-tune in place
  check_not_an_input(run_file, inputs);
  check_not_an_input(page, inputs);
  optim::detail::check_output({.out = options.out, .resume = options.resume, .overwrite = options.overwrite});
  if (!page.empty() && this_rank() == 0) tasks::detail::check_page(page);
}

void show_training(const std::string& task, const tasks::Request& request,
                   const tasks::Task::Training& training) {
  const auto& [history, dev, test, statistics] = training;
  const std::string& model = request.training.out;
  if (request.json) {
    Json result{{"task", task}, {"model", model}};
    if (statistics.examples) result["examples"] = *statistics.examples;
    result["steps"] = history.step.empty() ? 0 : history.step.back();
    result["seconds"] = statistics.seconds;
    if (dev) result["dev"] = Json::parse(dev->json());
    if (test) result["test"] = Json::parse(test->json());
    print(json_line(result));
  } else {
    if (dev) print(fmt::format("dev {}\n", dev->headline()));
    if (test) print(fmt::format("test {}\n", test->headline()));
  }
  if (request.command.page.empty()) return;
  const std::string dev_name =
      request.dev.file.empty() ? "the held-out part of " + request.data.file : request.dev.file;
  tasks::write_page(request.command.page, test  ? test->html(model, request.test.file)
                                          : dev ? dev->html(model, dev_name)
                                                : tasks::Report(history).html(model));
}

tasks::Task::Training train_or_say_what_is_left(const BuiltInTask& task, const tasks::Request& request) try {
  return task.train(request);
} catch (const optim::Interrupted& stop) {
  const std::string run_file = optim::detail::resume_file(request.training.out);
  if (std::error_code unknown; !std::filesystem::exists(run_file, unknown)) throw;
  throw optim::Interrupted(stop.signal(), fmt::format("{}. To try its unfinished weights: heed eval {} FILE",
                                                      stop.what(), run_file));
}

void run_train(const Options& given, const Arguments& arguments) {
  if (given.request.training.json_progress) note_as_json();
  const tasks::Request request = request_of(given);
  const BuiltInTask& task = named_task(given, request, arguments);
  check_outputs(request);
  const WarningsLast warnings;
  const tasks::Task::Training training = train_or_say_what_is_left(task, request);
  if (this_rank() == 0) show_training(given.task, request, training);
  flush();
}

Names examples_of_tasks() {
  Names examples;
  for (const BuiltInTask* task : all_tasks())
    examples.push_back(fmt::format("heed train {} {}", task->name, task->example));
  return examples;
}

Flags data_flags(Options& given) {
  const auto target_of = [](const std::string& name, tasks::Request::Files& files) {
    return needing(name, {name + "-target", &files.answers, "The answer for each line of " + name, "FILE"});
  };
  return {
      opposing("--labels", {"--train", &given.request.data.file, "What to learn from", "FILE", true}),
      needing(
          "--from",
          opposing("--teacher",
                   {"--labels", &given.request.labels,
                    "In place of --train: a label's name on each line, perhaps with a tab and a description",
                    "FILE"})),
      {"--dev", &given.request.dev.file, "What picks the best model (default: a part of --train)", "FILE"},
      {"--test", &given.request.test.file, "What to score at the end", "FILE"},
      target_of("--train", given.request.data),
      target_of("--dev", given.request.dev),
      target_of("--test", given.request.test),
      needing("--unlabelled",
              {"--teacher", &given.request.training.teacher,
               "A model whose answers for --unlabelled are learned too", "MODEL.h5|FOLDER|NAME"}),
      needing("--teacher or --labels",
              {"--unlabelled", &given.request.unlabelled,
               "Text for --teacher or --labels, in any format that predict reads", "FILE"})};
}

Flags run_flags(Options& given) {
  tasks::TrainOptions& options = given.request.training;
  return {{"--out", &options.out, "Where the model goes", "MODEL.h5", true},
          {"--overwrite", &options.overwrite, "Replace an existing model"},
          {"--resume", &options.resume, "Continue the run saved beside --out, if there is one"},
          number_flag("--checkpoint-every", &options.checkpoint_every,
                      "Steps between saves (default: a minute, or more for a large model)", 1),
          number_flag("--target-accuracy", &options.target_accuracy,
                      "Abstain where needed for answers this accurate, like 0.98", 0, 1, 1),
          report_flag(given),
          json_flag(given.request.json),
          {"--json-progress", &options.json_progress, "Write progress to standard error as JSON lines"},
          threads_flag(given.threads)};
}

Flags training_reading_flags(Options& given) {
  Flags flags = reading_flags(given);
  // Held-out phrases would be parts of the sentences that are learned.
  std::ranges::find(flags, "--all-phrases", &Flag::name)->needs = "--dev";
  return flags;
}

}  // namespace

Command train_command(Options& given) {
  return {.name = "train",
          .summary = "Train a model on your own files",
          .examples = examples_of_tasks(),
          .flags = Flags{task_flag(given)} + under("Data", data_flags(given)) +
                   under("The run", run_flags(given)) + training_flags(given) + training_reading_flags(given),
          .run = [&](const Arguments& arguments) { run_train(given, arguments); },
          .on_every_rank = true};
}

}  // namespace heed::cli
