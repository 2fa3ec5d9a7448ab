#include <filesystem>
#include <heed/tasks/model_files.hpp>
#include <memory>

#include "command.hpp"
#include "output.hpp"

namespace heed::cli {
namespace {

struct ExportRequest {
  std::string model;
  std::string out;
  bool overwrite = false;
};

void run_export(const ExportRequest& request) {
  const std::filesystem::path weights = std::filesystem::path(request.out) / "model.safetensors";
  if (std::error_code unknown; !request.overwrite && std::filesystem::exists(weights, unknown)) {
    throw Error("{}: it exists already; --overwrite replaces it", weights.string());
  }
  tasks::export_model(request.model, request.out);
  note(fmt::format("wrote {}", weights.string()));
}

}  // namespace

Command export_command() {
  const auto request = std::make_shared<ExportRequest>();
  return {.name = "export",
          .summary = "Write a model as safetensors; a BERT as a folder that transformers loads",
          .examples = {"heed export tagger.h5 --out my-tagger"},
          .flags = {{"model", &request->model, "Any model", "MODEL.h5", true},
                    {"--out", &request->out, "The folder to write into, made if need be", "FOLDER", true},
                    {"--overwrite", &request->overwrite, "Replace a model in that folder"}},
          .run = [request](const Arguments&) { run_export(*request); }};
}

}  // namespace heed::cli
