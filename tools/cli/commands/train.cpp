#include <algorithm>
#include <filesystem>
#include <heed/core/ranks.hpp>
#include <heed/core/threads.hpp>
#include <heed/datasets/data_path.hpp>
#include <heed/optim/train.hpp>

#include "../tasks/task.hpp"
#include "command.hpp"

namespace heed::cli {
namespace {

void complete_options(Request& request) {
  tasks::TrainOptions& options = request.training;
  options.out = request.model;
  options.from = datasets::model_path(options.from);
  options.verbose = this_rank() == 0;
  options.seed = static_cast<std::uint64_t>(request.seed);
  options.input = request.input();
  if (request.no_attention) options.attention = false;
  if (request.positions == "learned") options.positions = tasks::Positions::learned;
  if (request.positions == "sinusoidal") options.positions = tasks::Positions::sinusoidal;
  if (request.positions == "none") options.positions = tasks::Positions::none;
  if (request.precision == "float32") options.precision = Precision::float32;
  if (request.precision == "bf16") options.precision = Precision::bf16;
  if (options.width && options.heads && *options.width % *options.heads != 0) {
    throw UsageError("--heads must divide --width");
  }
}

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
  Names inputs{options.vectors};
  for (const DataFiles& files : {request.data, request.dev, request.test}) {
    inputs.insert(inputs.end(), {files.file, files.target});
  }
  check_not_an_input(options.out, inputs);
  inputs.push_back(options.from);  // --out alone may replace it, to fine-tune in place
  check_not_an_input(run_file, inputs);
  check_not_an_input(request.report, inputs);
  optim::check_output({.out = options.out, .resume = options.resume, .overwrite = options.overwrite});
  if (!request.report.empty() && this_rank() == 0) check_page(request.report);
  std::error_code unknown;
  if (options.resume && !std::filesystem::exists(run_file, unknown) &&
      std::filesystem::exists(options.out, unknown)) {
    note(fmt::format("there is no {} to resume: starting afresh, and {} will be replaced", run_file,
                     options.out));
  }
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

void run_train(Request& request, const Arguments& arguments) {
  const Task task = task_named(request.task, arguments);
  complete_options(request);
  check_outputs(request);
  set_threads(request.threads);
  const Training training = task.train(request);
  if (this_rank() == 0) show_training(request, training);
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
          target_of("--test", request.test)};
}

Flags run_flags(Request& request) {
  tasks::TrainOptions& options = request.training;
  return {{"--out", &request.model, "Where the model goes", "MODEL.h5", true},
          {"--overwrite", &options.overwrite, "Replace an existing model"},
          {"--resume", &options.resume, "Continue the run saved beside --out, if there is one"},
          number_flag("--checkpoint-every", &options.checkpoint_every,
                      "Steps between saves (default: a minute)", 1),
          report_flag(request),
          json_flag(request.json),
          threads_flag(request.threads)};
}

Flags learning_flags(Request& request) {
  tasks::TrainOptions& options = request.training;
  return {
      {"--from", &options.from, "Fine-tune this model, or Hugging Face encoder", "MODEL.h5|FOLDER|NAME"},
      needing("--from",
              only_for(Trait::takes_a_bert,
                       number_flag("--frozen-layers", &options.frozen_layers,
                                   "Leave a BERT's embeddings and N lowest layers as they are", 0, 256))),
      number_flag("--seed", &request.seed, "Fixes every random choice (default: 1)", 0, 2'147'483'647),
      number_flag("--epochs", &options.epochs, "Passes over the data (default: scaled to its size)", 1,
                  10'000),
      number_flag("--patience", &options.patience, "Stop after so many dev scores that are no better", 0),
      number_flag("--learning-rate", &options.learning_rate, "The peak learning rate", 0, 1e38, 0),
      number_flag("--batch-tokens", &options.batch_tokens, "Tokens in a batch", 1),
      number_flag("--dropout", &options.dropout, "On the embeddings and the residual branches", 0, 1, 1),
      choice_flag("--precision", &request.precision,
                  "Of the matrix products (default: auto, which is float32)", {"auto", "float32", "bf16"}),
      only_for(Trait::has_labels,
               {"--class-weights", &options.class_weights, "Make rare labels weigh as much as common ones"}),
      only_for(Trait::fills_masks, number_flag("--mask-rate", &request.masking.mask_rate,
                                               "The share of the pieces to guess (default: 0.15)", 0, 1, 0))};
}

Flags shape_flags(Request& request) {
  tasks::TrainOptions& options = request.training;
  using enum Trait;
  const auto from_scratch = [](Trait trait, const Flag& flag) {
    return only_for(trait, opposing("--from", flag));
  };
  return {number_flag("--width", &options.width, "The size of a token's vector", 1, 16'384),
          number_flag("--heads", &options.heads, "Attention heads; they must divide the width", 1, 16'384),
          number_flag("--layers", &options.layers, "Layers of the encoder, and of a decoder", 0, 256),
          number_flag("--max-length", &options.max_length, "Longer input is read in parts of this size", 1,
                      65'536),
          only_for(chooses_positions,
                   choice_flag("--positions", &request.positions, "What tells a token its place",
                               {"learned", "sinusoidal", "none"})),
          only_for(reads_words, {"--no-attention", &request.no_attention,
                                 "Leave attention out, to measure what it earns"}),
          pretokenized_flag(request),
          from_scratch(reads_words,
                       {"--vectors", &options.vectors, "GloVe, word2vec or fastText word vectors", "FILE"}),
          from_scratch(learns_subwords,
                       number_flag("--subwords", &options.subwords, "The most subwords to learn", 1, 1e6)),
          from_scratch(fills_masks, {"--cased", &request.masking.cased, "Keep capitals"})};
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
          .summary = "Train a tagger, a classifier, a translator or a masked language model",
          .examples = {"heed train classifier --train reviews.csv --out reviews.h5",
                       "heed train tagger --train train.conllu --from models/bert-base-cased --out tagger.h5",
                       "heed train translator --train train.en --train-target train.de --out en-de.h5",
                       "heed train masked-lm --train corpus.txt --out bert.h5"},
          .flags = Flags{task_flag(request)} + under("Data", data_flags(request)) +
                   under("The run", run_flags(request)) + under("Learning", learning_flags(request)) +
                   under("The model", shape_flags(request)) + search_flags(request) + reading_flags(request),
          .run = [&](const Arguments& arguments) { run_train(request, arguments); },
          .on_every_rank = true};
}

}  // namespace heed::cli
