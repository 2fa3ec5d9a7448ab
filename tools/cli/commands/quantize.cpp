#include <filesystem>
#include <heed/core/threads.hpp>
#include <heed/tasks/model_files.hpp>

#include "../arguments/request.hpp"
#include "../output/text.hpp"
#include "command.hpp"

namespace heed::cli {
namespace {

void run_quantize(const Request& request) {
  check_not_an_input(request.out, {request.model});  // rounding cannot be undone
  if (std::error_code unknown; !request.training.overwrite && std::filesystem::exists(request.out, unknown)) {
    throw Error("{}: it exists already; --overwrite replaces it", request.out);
  }
  set_threads(request.threads);
  check_writable(request.out);
  write_archive(request.out, tasks::quantize_model(tasks::read_model(request.model)));
  note(fmt::format("wrote {}, {:.2f} MB", request.out,
                   static_cast<double>(std::filesystem::file_size(request.out)) / 1e6));
}

}  // namespace

Command quantize_command(Request& request) {
  return {.name = "quantize",
          .summary = "Write a smaller and faster copy of a model, with int8 weights",
          .examples = {"heed quantize reviews.h5 --out small.h5"},
          .flags = {model_flag(request),
                    {"--out", &request.out, "Where the copy goes", "SMALL.h5", true},
                    {"--overwrite", &request.training.overwrite, "Replace an existing file"},
                    threads_flag(request.threads)},
          .run = [&](const Arguments&) { run_quantize(request); }};
}

}  // namespace heed::cli
