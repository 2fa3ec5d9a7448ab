#include <chrono>
#include <heed/core/threads.hpp>
#include <heed/datasets/split.hpp>
#include <heed/optim/train.hpp>
#include <nlohmann/json.hpp>

#include "output.hpp"
#include "pages/pages.hpp"
#include "scores.hpp"
#include "task.hpp"

namespace heed::cli {
namespace {

struct TrainRequest {
  std::string task, train, dev, test, report, positions;
  tasks::TrainOptions options;
  ReadingFlags reading;
  int seed = 1;
  int threads = 0;
  bool no_attention = false;
  bool pretokenized = false;
  bool json = false;
};

struct TrainResult {
  std::size_t examples = 0;
  double seconds = 0;
  tasks::History history;
  std::string dev_name;
  std::optional<tasks::Evaluation> dev, test;
};

tasks::TrainOptions train_options(const TrainRequest& request) {
  tasks::TrainOptions options = request.options;
  options.seed = static_cast<std::uint64_t>(request.seed);
  options.input = input_kind(request.pretokenized);
  if (request.no_attention) options.attention = false;
  if (request.positions == "learned") options.positions = tasks::Positions::learned;
  if (request.positions == "sinusoidal") options.positions = tasks::Positions::sinusoidal;
  if (request.positions == "none") options.positions = tasks::Positions::none;

  if (options.dropout >= 1) throw UsageError("--dropout must be below 1");
  if (options.learning_rate == 0.0F) throw UsageError("--learning-rate must be above 0");
  if (options.width && options.heads && *options.width % *options.heads != 0) {
    throw UsageError("--heads must divide --width");
  }
  if (!options.from.empty() && !options.vectors.empty())
    throw UsageError("--vectors does not go with --from");
  return options;
}

/// Fails before the data is read if a result could not be written, or would replace an input.
void check_outputs(const TrainRequest& request) {
  const tasks::TrainOptions& options = request.options;
  if (options.out.empty()) throw UsageError("--out needs a file name");
  if (request.report == options.out) throw UsageError("--report and --out name the same file");
  check_not_an_input(options.out, {request.train, request.dev, request.test, options.vectors});
  optim::check_output({.out = options.out, .resume = options.resume, .overwrite = options.overwrite});
  if (request.report.empty()) return;
  check_not_an_input(request.report,
                     {request.train, request.dev, request.test, options.vectors, options.from});
  check_writable(request.report);
}

std::vector<std::string> labels_of_base(const std::string& path) {
  if (path.empty()) return {};
  const Archive base = read_archive(path);
  return base.contains("vocabulary/labels") ? base.texts("vocabulary/labels") : std::vector<std::string>();
}

template <class Task>
TrainResult train_and_score(const TrainRequest& request, const tasks::TrainOptions& options) {
  datasets::ReadOptions reading = request.reading.options();
  std::vector<std::string> labels = labels_of_base(options.from);
  auto [train, summary] = read_examples<Task>(request.train, reading, labels);
  for (const auto& [label, count] : summary.labels) labels.push_back(label);
  reading.all_phrases = false;  // scores are of whole sentences

  decltype(train) dev;
  decltype(train) test;
  if (!request.dev.empty()) dev = read_examples<Task>(request.dev, reading, labels).examples;
  if (!request.test.empty()) test = read_examples<Task>(request.test, reading, labels).examples;
  if (request.dev.empty()) {
    auto split = datasets::hold_out(std::move(train), {.seed = options.seed});
    train = std::move(split.train);
    dev = std::move(split.held_out);
    note(fmt::format("no --dev: holding out {} of the {} training examples", dev.size(), summary.examples));
  }
  if (const Index repeated = datasets::count_overlap(train, test); repeated > 0) {
    warn(fmt::format("{} of the {} test texts also occur in training", repeated, test.size()));
  }

  const auto start = std::chrono::steady_clock::now();
  const auto model = Task::Model::train(train, dev, options);
  TrainResult result{
      .examples = train.size(),
      .seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(),
      .history = model.history(),
      .dev_name = request.dev.empty() ? "the held-out part of " + request.train : request.dev};
  if (!result.history.dev.empty()) result.dev = model.evaluate(dev);
  if (!test.empty()) result.test = model.evaluate(test);
  return result;
}

void show_training(const TrainRequest& request, const TrainResult& result) {
  if (result.dev) warn_about(result.dev_name, *result.dev);
  if (result.test) warn_about(request.test, *result.test);
  if (!request.report.empty()) {
    const tasks::Evaluation scores = result.test.value_or(result.dev.value_or(tasks::Evaluation()));
    const std::string& data = result.test ? request.test : result.dev_name;
    write_page(request.report, report_page(request.options.out, data, scores, result.history));
  }
  if (!request.json) {
    if (result.dev) print_headline("dev", *result.dev);
    if (result.test) print_headline("test", *result.test);
    return;
  }
  nlohmann::ordered_json json{{"task", request.task},
                              {"model", request.options.out},
                              {"examples", result.examples},
                              {"steps", result.history.steps.empty() ? 0 : result.history.steps.back()},
                              {"seconds", result.seconds}};
  if (result.dev) json["dev"] = scores_as_json(*result.dev);
  if (result.test) json["test"] = scores_as_json(*result.test);
  print_json(json);
}

void run_train(const TrainRequest& request) {
  const tasks::TrainOptions options = train_options(request);
  check_outputs(request);
  set_threads(request.threads);
    show_training(request, request.task == "tagger" ? train_and_score<TaggerTask>(request, options)
                                                    : train_and_score<ClassifierTask>(request, options));
}

std::vector<Flag> train_flags(TrainRequest& request) {
  tasks::TrainOptions& options = request.options;
  const auto number = [](const char* name, auto* target, const char* help, double least, double most = 1e9) {
    return Flag{.name = name, .target = target, .help = help, .least = least, .most = most};
  };
  return request.reading.after({
      {"task",
       &request.task,
       "A tag for each word, or a label for each text",
       "",
       true,
       {"tagger", "classifier"}},
      {"--train", &request.train, "The examples to learn from", "FILE", true},
      {"--dev", &request.dev, "Examples that pick the best model (default: a tenth of --train)", "FILE"},
      {"--test", &request.test, "Examples to score at the end", "FILE"},
      {"--out", &options.out, "Where the model goes", "MODEL.h5", true},
      {"--overwrite", &options.overwrite, "Replace an existing model"},
      {"--resume", &options.resume, "Continue the run saved beside --out, if there is one"},
      number("--checkpoint-every", &options.checkpoint_every, "Steps between saves (default: a minute)", 1),
      {"--from", &options.from, "Fine-tune this model", "MODEL.h5"},
      {"--vectors", &options.vectors, "Word vectors in GloVe, word2vec or fastText text format", "FILE"},
      report_flag(request.report),
      json_flag(request.json),
      threads_flag(request.threads),
      number("--seed", &request.seed, "Fixes every random choice (default: 1)", 0, 2'147'483'647),
      number("--epochs", &options.epochs, "Passes over the data (default: scaled to its size)", 1, 1e6),
      number("--patience", &options.patience, "Stop after so many epochs without a better dev score", 0),
      number("--learning-rate", &options.learning_rate, "The peak learning rate", 0, 1e38),
      number("--batch-tokens", &options.batch_tokens, "Tokens in a batch", 1),
      number("--dropout", &options.dropout, "On the embeddings and the residual branches", 0, 1),
      {"--class-weights", &options.class_weights, "Make rare labels weigh as much as common ones"},
      number("--width", &options.width, "The size of a token's vector", 1, 16'384),
      number("--heads", &options.heads, "Attention heads; they must divide the width", 1, 16'384),
      number("--layers", &options.layers, "Encoder layers", 0, 256),
      number("--max-length", &options.max_length, "Longer input is read in windows of this size", 1, 65'536),
      {.name = "--positions",
       .target = &request.positions,
       .help = "What tells a token its place",
       .choices = {"learned", "sinusoidal", "none"}},
      {"--no-attention", &request.no_attention, "Leave attention out, to measure what it earns"},
      pretokenized_flag(request.pretokenized),
  });
}

}  // namespace

Command train_command() {
  const auto request = std::make_shared<TrainRequest>();
  return {.name = "train",
          .summary = "Train a tagger or a classifier",
          .examples = {"heed train classifier --train reviews.csv --out reviews.h5"},
          .flags = train_flags(*request),
          .run = [request](const Arguments&) { run_train(*request); }};
}

}  // namespace heed::cli
