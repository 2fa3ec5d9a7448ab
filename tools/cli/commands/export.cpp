#include <filesystem>
#include <heed/tasks/model_files.hpp>

#include "../arguments/request.hpp"
#include "../output/text.hpp"
#include "command.hpp"

namespace heed::cli {
namespace {

void check_replaces_nothing(const Request& request) {
  for (const std::string_view name : model_folder_files) {
    const std::filesystem::path file = std::filesystem::path(request.out) / name;
    if (std::error_code unknown; !std::filesystem::exists(file, unknown)) continue;
    // Only a model of word pieces has the other files.
    if (name != model_folder_files.front() && !tasks::read_model(request.model).contains("vocabulary/pieces"))
      return;
    throw Error("{}: it exists already; --overwrite replaces it", file.string());
  }
}

void run_export(const Request& request) {
  const std::filesystem::path weights = std::filesystem::path(request.out) / "model.safetensors";
  if (!request.training.overwrite) check_replaces_nothing(request);
  tasks::export_model(request.model, request.out);
  note(fmt::format("wrote {}", weights.string()));
}

}  // namespace

Command export_command(Request& request) {
  return {.name = "export",
          .summary = "Write a model as safetensors; a BERT as a folder that transformers loads",
          .examples = {"heed export tagger.h5 --out my-tagger"},
          .flags = {{"model", &request.model, "Any model", "MODEL.h5", true},
                    {"--out", &request.out, "The folder to write into, made if need be", "FOLDER", true},
                    {"--overwrite", &request.training.overwrite, "Replace a model in that folder"}},
          .run = [&](const Arguments&) { run_export(request); }};
}

}  // namespace heed::cli
