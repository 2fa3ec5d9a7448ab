#include <heed/core/threads.hpp>
#include <heed/tasks/model_files.hpp>
#include <memory>

#include "command.hpp"
#include "tasks/task.hpp"

namespace heed::cli {
namespace {

void run_predict(const Request& request, const Arguments& arguments) {
  set_threads(request.threads);
  Archive checkpoint = tasks::read_model(request.model);
  const Task task = task_of(checkpoint, arguments);
  task.predict(request, std::move(checkpoint));
}

}  // namespace

Command predict_command() {
  const auto request = std::make_shared<Request>();
  request->data.file = "-";
  return {
      .name = "predict",
      .summary = "Tag, classify, translate or fill in text, a line at a time",
      .examples = {"echo 'I saw a saw' | heed predict tagger.h5", "heed predict en-de.h5 news.en --beam 8",
                   "echo 'I [MASK] a saw' | heed predict bert.h5 --top 3"},
      .flags = Flags{model_flag(*request),
                     {"file", &request->data.file,
                      "Plain text, unless --format or the extension says otherwise", "FILE|-"},
                     json_flag(request->json),
                     only_for({"classifier", "masked-lm"},
                              number_flag("--top", &request->top, "List the N best labels or pieces", 1)),
                     threads_flag(request->threads),
                     pretokenized_flag(*request)} +
               search_flags(*request) + request->reading.flags({}),
      .run = [request](const Arguments& arguments) { run_predict(*request, arguments); }};
}

}  // namespace heed::cli
