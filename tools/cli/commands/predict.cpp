#include <algorithm>

#include "../arguments/options.hpp"
#include "../output.hpp"

namespace heed::cli {
namespace {

/// The first typed flag that means nothing for plain text. A config file's do not count, since it also serves
/// the training data.
std::string typed_flag_of_a_format(const Arguments& arguments) {
  const Names of_formats{"--text-column",  "--label-column", "--tag-column", "--header",
                         "--tree-classes", "--all-phrases",  "--sheet"};
  for (const auto& [flag, text, origin] : arguments) {
    if (origin.empty() && std::ranges::count(of_formats, flag->name) > 0) return flag->name;
  }
  return {};
}

void run_predict(const Options& given, const Arguments& arguments) {
  tasks::Request request = request_of(given);
  request.write = print_now;
  request.command.format_flag = typed_flag_of_a_format(arguments);
  Archive checkpoint = read_model(given);
  const BuiltInTask& task = task_of(checkpoint, arguments);
  task.predict(std::move(checkpoint), request);
}

}  // namespace

Command predict_command(Options& given) {
  return {.name = "predict",
          .summary = "Give a model's answer for each line, row or sentence",
          .examples = {"echo 'I saw a saw' | heed predict model.h5", "heed predict en-de.h5 news.en --beam 8",
                       "echo 'I [MASK] a saw' | heed predict bert.h5 --top 3",
                       "echo 'Once upon a time' | heed predict distilbert/distilgpt2 --temperature 0.8"},
          .flags = Flags{model_flag(given),
                         {"file", &given.request.data.file,
                          "Plain text, unless --format or the extension says otherwise", "FILE|-"},
                         json_flag(given.request.json),

                         predicting_precision_flag(given),
                         threads_flag(given.threads),
                         pretokenized_flag(given)} +
                   reading_flags(given),
          .run = [&](const Arguments& arguments) { run_predict(given, arguments); }};
}

}  // namespace heed::cli
