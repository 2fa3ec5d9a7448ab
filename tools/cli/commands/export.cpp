#include <filesystem>
#include <heed/tasks/model_files.hpp>

#include "../arguments/options.hpp"
#include "../output.hpp"

namespace heed::cli {

Command export_command(Options& given) {
  return {.name = "export",
          .summary = "Write a model as safetensors; one of a published family for transformers",
          .examples = {"heed export model.h5 --out my-model"},
          .flags = {{"model", &given.model, "Any model", "MODEL.h5", true},
                    {"--out", &given.out, "The folder to write into, made if need be", "FOLDER", true},
                    {"--overwrite", &given.request.training.overwrite, "Replace a model in that folder"}},
          .run = [&](const Arguments&) {
            for (const std::string& old : tasks::detail::model_files_in(given.out))
              check_is_new(old, given.request.training.overwrite);
            const Names lost = tasks::export_model(given.model, given.out);
            note(fmt::format("wrote {}", (std::filesystem::path(given.out) / "model.safetensors").string()));
            std::ranges::for_each(lost, warn);
          }};
}

}  // namespace heed::cli
