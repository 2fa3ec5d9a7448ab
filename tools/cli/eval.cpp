#include <heed/core/threads.hpp>
#include <nlohmann/json.hpp>

#include "output.hpp"
#include "pages/pages.hpp"
#include "scores.hpp"
#include "task.hpp"

namespace heed::cli {
namespace {

struct EvalRequest {
  std::string model, file, report;
  ReadingFlags reading;
  int threads = 0;
  bool pretokenized = false;
  bool json = false;
};

void show_evaluation(const EvalRequest& request, const tasks::Evaluation& scores,
                     const tasks::History& history) {
  warn_about(request.file, scores);
  if (!request.report.empty()) {
    write_page(request.report, report_page(request.model, request.file, scores, history));
  }
  if (request.json) {
    print_json(scores_as_json(scores));
  } else {
    print_scores(scores);
  }
}

void run_eval(const EvalRequest& request) {
  const datasets::ReadOptions reading = request.reading.options();
  check_not_an_input(request.report, {request.model, request.file});
  set_threads(request.threads);
  const Archive checkpoint = read_archive(request.model);
  if (checkpoint.text("task") == "classifier") {
    const tasks::Classifier model(checkpoint);
    const auto data = read_examples<ClassifierTask>(request.file, reading, model.labels());
    show_evaluation(request, model.evaluate(data.examples, input_kind(request.pretokenized)),
                    model.history());
  } else {
    const tasks::Tagger model(checkpoint);  // for any other task, this says why it cannot be run
    const auto data = read_examples<TaggerTask>(request.file, reading, model.labels());
    show_evaluation(request, model.evaluate(data.examples), model.history());
  }
}

}  // namespace

Command eval_command() {
  const auto request = std::make_shared<EvalRequest>();
  return {.name = "eval",
          .summary = "Score a model on labelled examples",
          .examples = {"heed eval tagger.h5 test.conllu --report scores.html"},
          .flags = request->reading.after({model_flag(request->model),
                                           {"file", &request->file, "Labelled examples", "FILE", true},
                                           report_flag(request->report),
                                           json_flag(request->json),
                                           threads_flag(request->threads),
                                           pretokenized_flag(request->pretokenized)}),
          .run = [request](const Arguments&) { run_eval(*request); }};
}

}  // namespace heed::cli
