#include "../tasks/task.hpp"
#include "command.hpp"

namespace heed::cli {
namespace {

void run_eval(Request& request, const Arguments& arguments) {
  check_not_an_input(request.report, {request.model, request.data.file, request.data.target});
  if (!request.report.empty()) check_page(request.report);
  auto [task, checkpoint] = open_model(request, arguments);
  const Scores scores = evaluate(task, request, std::move(checkpoint));
  if (!request.report.empty()) write_page(request.report, scores.page);
  print(request.json ? json_line(scores.json) : scores.table);
}

}  // namespace

Command eval_command(Request& request) {
  return {
      .name = "eval",
      .summary = "Score a model on examples with known answers",
      .examples = {"heed eval tagger.h5 test.conllu --report scores.html",
                   "heed eval en-de.h5 test.en test.de"},
      .flags = Flags{model_flag(request),
                     {"file", &request.data.file, "The examples; for a masked-lm, plain text", "FILE", true},
                     target_flag(request),
                     only_for(Trait::finds_words, {"--raw", &request.raw,
                                                   "Start from the text, not from its words and sentences"}),
                     report_flag(request),
                     json_flag(request.json),
                     predicting_precision_flag(request),
                     threads_flag(request.threads),
                     pretokenized_flag(request, Trait::reads_whole_texts)} +
               search_flags(request) + request.reading.flags(),
      .run = [&](const Arguments& arguments) { run_eval(request, arguments); }};
}

}  // namespace heed::cli
