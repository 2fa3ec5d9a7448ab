#include <heed/core/archive.hpp>
#include <memory>

#include "command.hpp"
#include "output.hpp"
#include "pages/pages.hpp"
#include "task.hpp"

namespace heed::cli {
namespace {

struct AttentionFlags {
  std::string model;
  std::string text;
  std::string out;
  bool pretokenized = false;
};

tasks::Explanation explanation_for(const AttentionFlags& flags) {
  const Archive checkpoint = read_archive(flags.model);
  const auto input = input_kind(flags.pretokenized);
  if (checkpoint.text("task") == "classifier")
    return tasks::Classifier(checkpoint).explain(flags.text, input);
  return tasks::Tagger(checkpoint).explain(flags.text, input);
}

void draw_attention(const AttentionFlags& flags) {
  write_page(flags.out, attention_page(flags.model, explanation_for(flags)));
  note(fmt::format("wrote {}", flags.out));
}

}  // namespace

Command attention_command() {
  const auto flags = std::make_shared<AttentionFlags>();
  return {.name = "attention",
          .summary = "Draw what each head attends to in a text, as a web page",
          .examples = {"heed attention tagger.h5 \"I saw a saw\" --out page.html"},
          .flags = {model_flag(flags->model),
                    {.name = "text", .target = &flags->text, .help = "The text to read", .required = true},
                    {.name = "--out",
                     .target = &flags->out,
                     .help = "The page to write",
                     .value = "PAGE.html",
                     .required = true},
                    pretokenized_flag(flags->pretokenized)},
          .run = [flags](const Arguments&) { draw_attention(*flags); }};
}

}  // namespace heed::cli
