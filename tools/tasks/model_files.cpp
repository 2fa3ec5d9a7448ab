#include <filesystem>
#include <heed/core/safetensors.hpp>
#include <heed/datasets/data_path.hpp>
#include <heed/nn/bert_folder.hpp>
#include <heed/tasks/detail/backbones/pretrained/pretrained.hpp>
#include <heed/tasks/detail/folders/sentence_folder.hpp>
#include <heed/tasks/detail/folders/staged_folder.hpp>
#include <heed/tasks/detail/heads/probabilities.hpp>
#include <heed/tasks/detail/privacy/scrub.hpp>
#include <heed/tasks/detail/regressor/model.hpp>
#include <heed/tasks/model_files.hpp>

namespace heed::tasks {
namespace {

void export_bert(Archive checkpoint, const std::string& folder) {
  const auto model = detail::BertConfig::read(checkpoint);
  // `transformers` has neither a temperature nor a scale for values, so the head takes them in.
  if (checkpoint.contains("parameters/head")) {
    const auto temperature = static_cast<float>(detail::Temperature(checkpoint).temperature);
    const detail::ValueScale scale(checkpoint);
    const auto rescaled = [&](const char* path) {
      return checkpoint.tensor(path) / temperature * static_cast<float>(scale.deviation);
    };
    checkpoint.set("parameters/head/weight", rescaled("parameters/head/weight"));
    checkpoint.set("parameters/head/bias", rescaled("parameters/head/bias") + static_cast<float>(scale.mean));
  }
  model.pieces.write(folder, {.max_length = model.options.max_length,
                              .has_segments = model.options.segments > 1,
                              .reads_words = checkpoint.text("task") == "tagger"});
  auto sentences = detail::SentenceSettings::of(checkpoint);
  Archive encoder = checkpoint;
  // No class of `transformers` has a head on a pooled vector.
  if (const auto own = detail::restored<detail::PretrainedConfig>(checkpoint); !own.pooling.empty()) {
    sentences = {own.pooling, own.unit_length, model.window};
    encoder.set("task", "encoder");
  } else {
    checkpoint.erase("parameters/head");
  }
  nn::write_bert(folder, encoder);
  if (sentences.max_length > 0 && sentences.unsupported.empty())
    detail::write_sentence_folder(folder, sentences, checkpoint);
}

/// A string as it is, and anything else as JSON.
struct MetadataText {
  std::string operator()(const std::string& text) const { return text; }
  std::string operator()(const Tensor& tensor) const {
    return (*this)(std::vector<double>(tensor.values().begin(), tensor.values().end()));
  }
  std::string operator()(const auto& value) const { return heed::detail::json_text(nlohmann::json(value)); }
};

void export_tensors(const Archive& checkpoint, const std::string& folder) {
  Safetensors contents;
  Archive weights = checkpoint.group("parameters");
  if (weights.contains("linear")) weights.set("linear/weights", checkpoint.tensor("linear/weights"));
  for (const auto& [path, value] : weights.entries()) {
    std::string name = path;
    std::ranges::replace(name, '/', '.');
    if (!contents.tensors.emplace(name, weights.tensor(path)).second) {
      throw Error("{}: two of its parameters would both be named {}", checkpoint.source(), name);
    }
  }
  for (const auto& [path, value] : checkpoint.entries()) {
    if (path == "task" || path.starts_with("config/") || path.starts_with("vocabulary/") ||
        (path.starts_with("linear/") && !weights.contains(path))) {
      contents.metadata[path] = std::visit(MetadataText(), value);
    }
  }
  write_safetensors((std::filesystem::path(folder) / "model.safetensors").string(), contents);
}

}  // namespace

Archive read_model(const std::string& path) {
  if (const std::string found = datasets::model_path(path); found != path) return read_model(found);
  if (std::error_code ignored; !std::filesystem::is_directory(path, ignored)) return read_archive(path);
  const auto has = [&](const char* name) {
    std::error_code ignored;
    return std::filesystem::exists(std::filesystem::path(path) / name, ignored);
  };
  if (has("model.safetensors") && !has("config.json") && !has("vocab.txt")) {
    throw Error("{}: it has no config.json, so it is no BERT; of what Heed exports, only a BERT loads back",
                path);
  }
  Archive checkpoint = nn::read_bert(path);
  checkpoint.merge(datasets::PretrainedTokenizer::read(path).describe());
  checkpoint.merge(detail::read_sentence_folder(path));
  return checkpoint;
}

void export_model(const std::string& file, const std::string& folder) {
  Archive checkpoint = read_model(file);
  if (checkpoint.contains("training") && checkpoint.integer("training/finished") == 0)
    throw Error("{}: it is the state of an unfinished run; finish that with --resume, then export its model",
                file);
  detail::scrub(checkpoint);
  detail::StagedFolder staged(folder);
  // No class of `transformers` parses, or has a script's head.
  if (detail::holds_bert(checkpoint) && !checkpoint.contains("parameters/parser") &&
      detail::restored<detail::HeadConfig>(checkpoint).name.empty()) {
    export_bert(checkpoint, staged.path());
  } else {
    export_tensors(checkpoint, staged.path());
  }
  staged.commit();
}

}  // namespace heed::tasks
