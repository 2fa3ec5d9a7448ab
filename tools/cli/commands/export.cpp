#include <filesystem>
#include <heed/tasks/model_files.hpp>

#include "../arguments/request.hpp"
#include "../output/text.hpp"
#include "command.hpp"

namespace heed::cli {
namespace {

void run_export(const Request& request) {
  const std::filesystem::path weights = std::filesystem::path(request.out) / "model.safetensors";
  if (const Names old = tasks::model_files_in(request.out); !old.empty() && !request.training.overwrite)
    throw Error("{}: it exists already; --overwrite replaces it", old.front());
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
