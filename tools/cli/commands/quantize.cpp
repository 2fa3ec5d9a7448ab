#include <filesystem>
#include <heed/tasks/model_files.hpp>

#include "../arguments/options.hpp"
#include "../output.hpp"

namespace heed::cli {
namespace {

/// The scores of the original and the quantized model, a line each.
std::string cost_of(const tasks::Request& request, const Arguments& arguments, const Archive& original,
                    const Archive& small) {
  const BuiltInTask& task = task_of(original, arguments);
  const tasks::Report before = task.evaluate(original, request);
  if (const Json scores = Json::parse(before.json());
      scores.value("accuracy", 1.0) == 0 && !scores.value("unknown_labels", Json::array()).empty())
    throw Error("{}: its labels are not the model's, so it cannot tell what rounding costs",
                request.data.file);
  return fmt::format("original: {}\nint8:     {}\n", before.headline(),
                     task.evaluate(small, request).headline());
}

void run_quantize(Options& given, const Arguments& arguments) {
  // Not even the model may be replaced, since rounding cannot be undone.
  check_not_an_input(given.out, {given.model, given.request.data.file, given.request.data.answers});
  check_is_new(given.out, given.request.training.overwrite);
  const tasks::Request request = request_of(given);
  heed::detail::check_writable(given.out);
  const Archive original = tasks::read_model(given.model);
  const Archive small = tasks::quantize_model(original);
  const std::string cost =
      given.request.data.file.empty() ? "" : cost_of(request, arguments, original, small);
  write_archive(given.out, small);
  print(cost);
  note(fmt::format("wrote {}, {:.2f} MB", given.out,
                   static_cast<double>(std::filesystem::file_size(given.out)) / 1e6));
}

}  // namespace

Command quantize_command(Options& given) {
  return {.name = "quantize",
          .summary = "Write a smaller and faster copy of a model, with int8 weights",
          .examples = {"heed quantize reviews.h5 --out small.h5 --dev more-reviews.csv"},
          .flags = Flags{model_flag(given),
                         {"--out", &given.out, "Where the copy goes", "SMALL.h5", true},
                         {"--dev", &given.request.data.file, "Examples to score both models on", "FILE"},
                         needing("--dev", {"--dev-target", &given.request.data.answers,
                                           "Their answers, if those have a file of their own", "FILE"}),
                         {"--overwrite", &given.request.training.overwrite, "Replace an existing file"},
                         threads_flag(given.threads)} +
                   reading_flags(given),
          .run = [&](const Arguments& arguments) { run_quantize(given, arguments); }};
}

}  // namespace heed::cli
