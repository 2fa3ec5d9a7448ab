#include "request.hpp"

#include <heed/tasks/model_files.hpp>

namespace heed::cli {

Flag task_flag(Request& request) {
  return choice_flag("task", &request.task, "The kind of model", task_names(), true);
}

Flag model_flag(Request& request) {
  return {"model", &request.model, "A trained model, or a Hugging Face encoder by its folder or name",
          "MODEL.h5|FOLDER|NAME", true};
}

Flag target_flag(Request& request) {
  return only_for(Trait::has_answer_column, {"target", &request.data.target,
                                             "The label or translation of each line of the file", "FILE"});
}

Flag multi_label_flag(Request& request) {
  return only_for(Trait::labels_texts,
                  {"--multi-label", &request.multi_label, "A text may have any number of labels"});
}

Flag report_flag(Request& request) {
  return {"--report", &request.report, "Write a page with curves, scores and mistakes", "PAGE.html"};
}

Flag pretokenized_flag(Request& request, Trait trait) {
  return only_for(trait, {"--pretokenized", &request.pretokenized, "Split text at spaces alone"});
}

Flag training_precision_flag(std::string& name) {
  return choice_flag("--precision", &name, "Of the matrix products (default: auto, the fastest on this CPU)",
                     {"auto", "float32", "bf16", "int16"});
}

Flag predicting_precision_flag(Request& request) {
  return choice_flag("--precision", &request.precision,
                     "Of the products; int8 is as by quantize (default: auto, as trained)",
                     {"auto", "float32", "bf16", "int16", "int8"});
}

std::optional<Precision> chosen_precision(const std::string& name) {
  if (name.empty() || name == "auto") return std::nullopt;
  return precision_named(name);
}

Archive read_model(const Request& request) {
  const std::optional<Precision> precision = chosen_precision(request.precision);
  return precision ? tasks::with_precision(tasks::read_model(request.model), *precision)
                   : tasks::read_model(request.model);
}

Flags search_flags(Request& request) {
  tasks::TranslateOptions& search = request.search;
  Flags flags{
      number_flag("--beam", &search.beam,
                  fmt::format("Translations to pursue at once; 1 is greedy (default: {})", search.beam), 1,
                  1000),
      number_flag("--length-penalty", &search.length_penalty,
                  fmt::format("Higher favours longer translations (default: {})", search.length_penalty), 0,
                  10),
      number_flag("--length-limit", &search.length_limit,
                  "The most subwords of a translation (default: scaled to its source)", 1, 65'536)};
  for (Flag& flag : flags) flag = only_for(Trait::translates, flag);
  return under("Translating", std::move(flags));
}

}  // namespace heed::cli
