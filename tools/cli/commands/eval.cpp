#include "../arguments/options.hpp"
#include "../output.hpp"

namespace heed::cli {
namespace {

void run_eval(const Options& given, const Arguments& arguments) {
  const tasks::Request request = request_of(given);
  const std::string& page = request.command.page;
  check_not_an_input(
      page, {given.model, request.data.file, request.data.answers, request.unknown, request.against});
  if (!page.empty()) tasks::detail::check_page(page);
  Archive checkpoint = read_model(given);
  const BuiltInTask& task = task_of(checkpoint, arguments);
  const tasks::Report report = task.evaluate(std::move(checkpoint), request);
  if (!page.empty()) tasks::write_page(page, report.html(given.model, request.data.file));
  print(request.json ? report.json() + '\n' : report.text());
}

}  // namespace

Command eval_command(Options& given) {
  return {.name = "eval",
          .summary = "Score a model on examples with known answers",
          .examples = {"heed eval model.h5 test.conllu --report scores.html",
                       "heed eval en-de.h5 test.en test.de"},
          .flags = Flags{model_flag(given),
                         {"file", &given.request.data.file,
                          "What to score it on, in the form of its training data", "FILE", true},
                         target_flag(given),
                         {"--unknown", &given.request.unknown,
                          "Texts of none of its classes, which it should turn away", "FILE"},
                         {"--against", &given.request.against,
                          "Test whether this other model is better or worse, beyond noise",
                          "MODEL.h5|FOLDER|NAME"},
                         report_flag(given),
                         json_flag(given.request.json),
                         predicting_precision_flag(given),
                         threads_flag(given.threads),
                         pretokenized_flag(given)} +
                   reading_flags(given),
          .run = [&](const Arguments& arguments) { run_eval(given, arguments); }};
}

}  // namespace heed::cli
