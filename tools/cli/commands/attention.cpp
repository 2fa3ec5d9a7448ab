#include <heed/core/threads.hpp>
#include <heed/tasks/model_files.hpp>
#include <memory>

#include "../output/pages/pages.hpp"
#include "../output/text.hpp"
#include "../tasks/task.hpp"
#include "command.hpp"

namespace heed::cli {
namespace {

void run_attention(const Request& request, const Arguments& arguments) {
  check_not_an_input(request.out, {request.model});
  set_threads(request.threads);
  Archive checkpoint = tasks::read_model(request.model);
  const Task task = task_of(checkpoint, arguments);
  write_page(request.out, task.attention(request, std::move(checkpoint)));
  note(fmt::format("wrote {}", request.out));
}

}  // namespace

Command attention_command() {
  const auto request = std::make_shared<Request>();
  return {.name = "attention",
          .summary = "Draw what each head attends to in a text, as a web page",
          .examples = {"heed attention tagger.h5 \"I saw a saw\" --out page.html"},
          .flags = Flags{model_flag(*request),
                         {"text", &request->text, "The text to read", "TEXT", true},
                         {"--out", &request->out, "The page to write", "PAGE.html", true},
                         threads_flag(request->threads),
                         pretokenized_flag(*request)} +
                   search_flags(*request),
          .run = [request](const Arguments& arguments) { run_attention(*request, arguments); }};
}

}  // namespace heed::cli
