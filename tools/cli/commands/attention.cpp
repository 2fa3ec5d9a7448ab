#include "../arguments/options.hpp"
#include "../output.hpp"

namespace heed::cli {

Command attention_command(Options& given) {
  return {.name = "attention",
          .summary = "Draw what each head attends to in a text, as a web page",
          .examples = {"heed attention model.h5 \"I saw a saw\" --out page.html"},
          .flags = Flags{model_flag(given),
                         {"text", &given.text, "The text to read", "TEXT", true},
                         {"--out", &given.out, "The page to write", "PAGE.html", true},
                         threads_flag(given.threads),
                         pretokenized_flag(given)},
          .run = [&](const Arguments& arguments) {
            check_not_an_input(given.out, {given.model});
            const tasks::Request request = request_of(given);
            Archive checkpoint = read_model(given);
            const BuiltInTask& task = task_of(checkpoint, arguments);
            tasks::write_page(
                given.out,
                tasks::attention_page(given.model, task.explain(std::move(checkpoint), given.text, request)));
            note(fmt::format("wrote {}", given.out));
          }};
}

}  // namespace heed::cli
