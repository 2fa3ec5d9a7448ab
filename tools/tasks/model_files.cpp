#include <filesystem>
#include <heed/datasets/data_path.hpp>
#include <heed/datasets/pretrained_tokenizer.hpp>
#include <heed/nn/bert_folder.hpp>
#include <heed/tasks/detail/folders/sentence_folder.hpp>
#include <heed/tasks/model_files.hpp>

namespace heed::tasks {

Archive read_model(const std::string& path) {
  if (const std::string found = datasets::model_path(path); found != path) return read_model(found);
  if (std::error_code ignored; !std::filesystem::is_directory(path, ignored)) return read_archive(path);
  const auto has = [&](const char* name) {
    std::error_code ignored;
    return std::filesystem::exists(std::filesystem::path(path) / name, ignored);
  };
  if (has("model.safetensors") && !has("config.json") && !has("vocab.txt")) {
    throw Error(
        "{}: it has no config.json; an export that is bare tensors does not load back, so use its MODEL.h5",
        path);
  }
  Archive checkpoint = nn::read_bert(path);
  checkpoint.merge(datasets::PretrainedTokenizer::read(path).describe());
  checkpoint.merge(detail::read_sentence_folder(path));
  return checkpoint;
}

}  // namespace heed::tasks
