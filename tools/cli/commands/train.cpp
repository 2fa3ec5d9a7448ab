#include <algorithm>
#include <filesystem>
#include <heed/core/ranks.hpp>
#include <heed/core/threads.hpp>
#include <heed/optim/train.hpp>

#include "../tasks/task.hpp"
#include "command.hpp"
#include "training_flags.hpp"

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
void check_outputs(const Request& request) {
  const tasks::TrainOptions& options = request.training;
  const std::string run_file = optim::resume_file(options.out);
  if (is_same_path(request.report, options.out)) throw UsageError("--report and --out name the same file");
  if (is_same_path(request.report, run_file))
    throw UsageError("--report would replace {}, which holds the run", run_file);
  Names inputs{options.vectors, options.teacher, request.unlabelled};
  for (const DataFiles& files : {request.data, request.dev, request.test}) {
    inputs.insert(inputs.end(), {files.file, files.target});
  }
  check_not_an_input(options.out, inputs);
  inputs.push_back(options.from);  // --out alone may replace it, to fine-tune in place
  check_not_an_input(run_file, inputs);
  check_not_an_input(request.report, inputs);
  optim::check_output({.out = options.out, .resume = options.resume, .overwrite = options.overwrite});
  if (!request.report.empty() && this_rank() == 0) check_page(request.report);
}

void show_training(const Request& request, const Training& training) {
  const auto& [examples, seconds, history, dev, test] = training;
  if (request.json) {
    Json result{{"task", request.task}, {"model", request.model}};
    if (examples) result["examples"] = *examples;
    result["steps"] = history.step.empty() ? 0 : history.step.back();
    result["seconds"] = seconds;
    if (dev) result["dev"] = dev->json;
    if (test) result["test"] = test->json;
    print(json_line(result));
  } else {
    if (dev) print(fmt::format("dev {}\n", dev->headline));
    if (test) print(fmt::format("test {}\n", test->headline));
  }
  if (request.report.empty()) return;
  const std::optional<Scores>& last = test ? test : dev;
  write_page(request.report, last ? last->page : report_page({request.model, "", history}));
}

Training train_or_say_what_is_left(const Task& task, const Request& request) try {
  return task.train(request);
} catch (const optim::Interrupted& stop) {
  const std::string run_file = optim::resume_file(request.model);
  if (std::error_code unknown; !std::filesystem::exists(run_file, unknown)) throw;
  throw optim::Interrupted(stop.signal(), fmt::format("{}. To try its unfinished weights: heed eval {} FILE",
                                                      stop.what(), run_file));
}

void run_train(Request& request, const Arguments& arguments) {
  const Task task = task_asked_for(request, arguments);
  complete_training_options(request);
  check_outputs(request);
  set_threads(request.threads);
  const WarningsLast warnings;
  const Training training = train_or_say_what_is_left(task, request);
  if (this_rank() == 0) show_training(request, training);
  flush();
}

Flags data_flags(Request& request) {
  const auto target_of = [](const std::string& name, DataFiles& files) {
    return needing(name, only_for(Trait::has_answer_column,
                                  {name + "-target", &files.target,
                                   "The label or translation of each line of " + name, "FILE"}));
  };
  return {{"--train", &request.data.file, "What to learn from", "FILE", true},
          {"--dev", &request.dev.file, "What picks the best model (default: a part of --train)", "FILE"},
          {"--test", &request.test.file, "What to score at the end", "FILE"},
          target_of("--train", request.data),
          target_of("--dev", request.dev),
          target_of("--test", request.test),
          needing("--unlabelled",
                  only_for(Trait::can_be_taught, {"--teacher", &request.training.teacher,
                                                  "A model whose answers for --unlabelled are learned too",
                                                  "MODEL.h5|FOLDER|NAME"})),
          needing("--teacher", only_for(Trait::can_be_taught,
                                        {"--unlabelled", &request.unlabelled,
                                         "Text for --teacher, in any format that predict reads", "FILE"}))};
}

Flags run_flags(Request& request) {
  tasks::TrainOptions& options = request.training;
  return {{"--out", &request.model, "Where the model goes", "MODEL.h5", true},
          {"--overwrite", &options.overwrite, "Replace an existing model"},
          {"--resume", &options.resume, "Continue the run saved beside --out, if there is one"},
          number_flag("--checkpoint-every", &options.checkpoint_every,
                      "Steps between saves (default: a minute, or more for a large model)", 1),
          report_flag(request),
          json_flag(request.json),
          threads_flag(request.threads)};
}

Flags reading_flags(Request& request) {
  Flags flags = request.reading.flags();
  // Held-out phrases would be parts of the sentences that are learned.
  std::ranges::find(flags, "--all-phrases", &Flag::name)->needs = "--dev";
  return flags;
}

}  // namespace

Command train_command(Request& request) {
  return {.name = "train",
          .summary =
              "Train a tagger, a parser, a classifier, a regressor, a translator or a masked language model",
          .examples = {"heed train classifier --train reviews.csv --out reviews.h5",
                       "heed train classifier --multi-label --train emotions.jsonl --out emotions.h5",
                       "heed train regressor --train similar.csv --pair-column sentence2 --out similar.h5",
                       "heed train tagger --train train.conllu --from models/bert-base-cased --out tagger.h5",
                       "heed train parser --train train.conllu --dev dev.conllu --out parser.h5",
                       "heed train translator --train train.en --train-target train.de --out en-de.h5",
                       "heed train masked-lm --train corpus.txt --out bert.h5"},
          .flags = Flags{task_flag(request), multi_label_flag(request)} + under("Data", data_flags(request)) +
                   under("The run", run_flags(request)) + training_flags(request) + search_flags(request) +
                   reading_flags(request),
          .run = [&](const Arguments& arguments) { run_train(request, arguments); },
          .on_every_rank = true};
}

}  // namespace heed::cli
