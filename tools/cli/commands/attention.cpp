#include "../tasks/task.hpp"
#include "command.hpp"

namespace heed::cli {
namespace {

void run_attention(const Request& request, const Arguments& arguments) {
  check_not_an_input(request.out, {request.model});
  auto [task, checkpoint] = open_model(request, arguments);
  write_page(request.out, task.attention(request, std::move(checkpoint)));
  note(fmt::format("wrote {}", request.out));
}

}  // namespace

Command attention_command(Request& request) {
  return {.name = "attention",
          .summary = "Draw what each head attends to in a text, as a web page",
          .examples = {"heed attention tagger.h5 \"I saw a saw\" --out page.html"},
          .flags = Flags{model_flag(request),
                         {"text", &request.text, "The text to read", "TEXT", true},
                         {"--out", &request.out, "The page to write", "PAGE.html", true},
                         threads_flag(request.threads),
                         pretokenized_flag(request)} +
                   search_flags(request),
          .run = [&](const Arguments& arguments) { run_attention(request, arguments); }};
}

}  // namespace heed::cli
