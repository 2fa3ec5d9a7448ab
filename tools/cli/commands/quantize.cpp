#include <filesystem>
#include <heed/core/threads.hpp>
#include <heed/tasks/model_files.hpp>

#include "../output/text.hpp"
#include "../tasks/task.hpp"
#include "command.hpp"

namespace heed::cli {
namespace {

/// Lines that give the scores of both.
std::string cost_of(Request& request, const Arguments& arguments, const Archive& original,
                    const Archive& small) {
  const Task task = task_named(original.text("task"), arguments);
  const Scores before = evaluate(task, request, original);
  if (before.json.value("accuracy", 1.0) == 0 && !before.json.value("unknown_labels", Json::array()).empty())
    throw Error("{}: its labels are not the model's, so it cannot tell what rounding costs",
                request.data.file);
  return fmt::format("original: {}\nint8:     {}\n", before.headline,
                     evaluate(task, request, small).headline);
}

void run_quantize(Request& request, const Arguments& arguments) {
  check_not_an_input(request.out,
                     {request.model, request.data.file, request.data.target});  // rounding cannot be undone
  if (std::error_code unknown; !request.training.overwrite && std::filesystem::exists(request.out, unknown)) {
    throw Error("{}: it exists already; --overwrite replaces it", request.out);
  }
  set_threads(request.threads);
  check_writable(request.out);
  const Archive original = tasks::read_model(request.model);
  const Archive small = tasks::quantize_model(original);
  const std::string cost = request.data.file.empty() ? "" : cost_of(request, arguments, original, small);
  write_archive(request.out, small);
  print(cost);
  note(fmt::format("wrote {}, {:.2f} MB", request.out,
                   static_cast<double>(std::filesystem::file_size(request.out)) / 1e6));
}

}  // namespace

Command quantize_command(Request& request) {
  return {.name = "quantize",
          .summary = "Write a smaller and faster copy of a model, with int8 weights",
          .examples = {"heed quantize reviews.h5 --out small.h5 --dev more-reviews.csv"},
          .flags = Flags{model_flag(request),
                         {"--out", &request.out, "Where the copy goes", "SMALL.h5", true},
                         {"--dev", &request.data.file, "Examples to score both models on", "FILE"},
                         needing("--dev", {"--dev-target", &request.data.target,
                                           "Their answers, if those have a file of their own", "FILE"}),
                         {"--overwrite", &request.training.overwrite, "Replace an existing file"},
                         threads_flag(request.threads)} +
                   request.reading.flags(),
          .run = [&](const Arguments& arguments) { run_quantize(request, arguments); }};
}

}  // namespace heed::cli
