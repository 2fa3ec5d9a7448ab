#include <algorithm>

#include "../tasks/task.hpp"
#include "command.hpp"

namespace heed::cli {
namespace {

/// Those of a config file do not count, since it also serves the training data.
std::string typed_flag_of_a_format(const Arguments& arguments) {
  const Names of_formats{"--text-column",  "--label-column", "--tag-column", "--header",
                         "--tree-classes", "--all-phrases",  "--sheet"};
  for (const auto& [flag, text, origin] : arguments) {
    if (origin.empty() && std::ranges::count(of_formats, flag->name) > 0) return flag->name;
  }
  return {};
}

void run_predict(Request& request, const Arguments& arguments) {
  if (request.data.file.empty()) request.data.file = "-";
  auto [task, checkpoint] = open_model(request, arguments);
  request.flag_of_a_format = typed_flag_of_a_format(arguments);
  request.reading.follow(checkpoint,
                         [] { return datasets::Format::conllu; });  // no other has tags to replace
  task.predict(request, std::move(checkpoint));
}

}  // namespace

Command predict_command(Request& request) {
  return {
      .name = "predict",
      .summary = "Tag, parse, classify, rate, translate or fill in text, a line at a time",
      .examples = {"echo 'I saw a saw' | heed predict tagger.h5", "heed predict en-de.h5 news.en --beam 8",
                   "echo 'I [MASK] a saw' | heed predict bert.h5 --top 3"},
      .flags = Flags{model_flag(request),
                     {"file", &request.data.file,
                      "Plain text, unless --format or the extension says otherwise", "FILE|-"},
                     json_flag(request.json),
                     only_for(Trait::ranks_answers, number_flag("--top", &request.top,
                                                                "List the N best labels, tags or pieces", 1)),
                     only_for(Trait::reads_whole_texts,
                              {"--explain", &request.explain, "Give the words that drove each answer"}),
                     predicting_precision_flag(request),
                     threads_flag(request.threads),
                     pretokenized_flag(request)} +
               search_flags(request) + request.reading.flags(/*formats_suit_all=*/true),
      .run = [&](const Arguments& arguments) { run_predict(request, arguments); }};
}

}  // namespace heed::cli
