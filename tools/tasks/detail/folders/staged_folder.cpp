#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <heed/core/error.hpp>
#include <heed/tasks/detail/folders/staged_folder.hpp>
#include <heed/tasks/model_files.hpp>

namespace heed::tasks::detail {

namespace fs = std::filesystem;

std::vector<std::string> model_files_in(const std::string& folder) {
  // clang-format off
  constexpr std::array patterns{
      "model.safetensors", "model.safetensors.index.json", "model-*-of-*.safetensors", "pytorch_model*.bin",
      "pytorch_model.bin.index.json", "tf_model.h5", "flax_model.msgpack", "rust_model.ot", "config.json",
      "generation_config.json", "modules.json", "sentence_*_config.json", "config_sentence_transformers.json",
      "[0-9]_Pooling", "[0-9]_Dense", "[0-9]_Normalize", "chat_template.jinja", "tokenizer.model",
      "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json",
      "added_tokens.json", "vocab.txt", "vocab.json", "merges.txt", "sentencepiece.bpe.model", "spiece.model"};
  // clang-format on
  std::vector<std::string> files;
  for (const char* pattern : patterns) {
    for (std::error_code missing; const auto& entry : fs::directory_iterator(folder, missing)) {
      if (fnmatch(pattern, entry.path().filename().c_str(), 0) == 0) files.push_back(entry.path());
    }
  }
  return files;
}

StagedFolder::StagedFolder(const std::string& folder) : folder_(folder) {
  std::error_code failure;
  fs::create_directories(folder_, failure);
  std::string name = folder_ / ".heed-tmp-XXXXXX";
  if (!failure && mkdtemp(name.data()) == nullptr) failure = {errno, std::generic_category()};
  if (failure) throw Error("{}: the folder cannot be created: {}", folder, failure.message());
  work_ = name;
  // If this fails, writing the files reports it.
  for (const char* part : {"new", "old"}) fs::create_directory(work_ / part, failure);
}

StagedFolder::~StagedFolder() {
  std::error_code ignored;
  fs::remove_all(work_, ignored);
}

void StagedFolder::commit() {
  std::vector<std::pair<fs::path, fs::path>> moves;
  for (const std::string& file : model_files_in(folder_))
    moves.emplace_back(file, work_ / "old" / fs::path(file).filename());
  const auto first_new = std::ssize(moves);
  for (const auto& entry : fs::directory_iterator(path()))
    moves.emplace_back(entry.path(), folder_ / entry.path().filename());
  std::partition(moves.begin() + first_new, moves.end(),
                 [](const auto& move) { return move.first.extension() != ".safetensors"; });
  for (auto move = moves.begin(); move != moves.end(); ++move) {
    std::error_code failure;
    fs::rename(move->first, move->second, failure);
    if (!failure) continue;
    for (std::error_code ignored; move != moves.begin(); fs::rename(move->second, move->first, ignored))
      --move;
    throw Error("{}: its model cannot be replaced: {}", folder_.string(), failure.message());
  }
}

}  // namespace heed::tasks::detail
