#include <algorithm>
#include <cmath>
#include <filesystem>
#include <heed/core/error.hpp>
#include <heed/core/safetensors.hpp>
#include <heed/datasets/data_path.hpp>
#include <heed/nn/bert_folder.hpp>
#include <heed/tasks/detail/backbones/pretrained/bert_checkpoint.hpp>
#include <heed/tasks/detail/embedder/sentence_folder.hpp>
#include <heed/tasks/detail/privacy/scrub.hpp>
#include <heed/tasks/detail/staged_folder.hpp>
#include <heed/tasks/detail/task_names.hpp>
#include <heed/tasks/detail/training/fingerprints.hpp>
#include <heed/tasks/detail/updates/seen_texts.hpp>
#include <heed/tasks/model_files.hpp>
#include <nlohmann/json.hpp>

namespace heed::tasks {
namespace {

void export_bert(Archive checkpoint, const std::string& folder) {
  const auto model = detail::BertConfig::read(checkpoint);
  // `transformers` has no temperature. Dividing the head by it gives the same probabilities.
  if (checkpoint.contains("config/temperature") && checkpoint.contains("parameters/head")) {
    const auto temperature = static_cast<float>(checkpoint.real("config/temperature"));
    for (const char* path : {"parameters/head/weight", "parameters/head/bias"}) {
      checkpoint.set(path, checkpoint.tensor(path) / temperature);
    }
  }
  if (checkpoint.contains("config/value_mean")) {  // nor a scale for values
    const auto deviation = static_cast<float>(checkpoint.real("config/value_deviation"));
    checkpoint.set("parameters/head/weight", checkpoint.tensor("parameters/head/weight") * deviation);
    checkpoint.set("parameters/head/bias", (checkpoint.tensor("parameters/head/bias") * deviation) +
                                               static_cast<float>(checkpoint.real("config/value_mean")));
  }
  model.pieces.write(folder, {.max_length = model.options.max_length,
                              .has_segments = model.options.segments > 1,
                              .reads_words = checkpoint.text("task") == detail::tagger_task});
  auto sentences = detail::SentenceSettings::of(checkpoint);
  Archive encoder = checkpoint;
  if (checkpoint.contains("config/pooling")) {  // no class of `transformers` has a head on such a vector
    sentences = {checkpoint.text("config/pooling"), checkpoint.contains("config/unit_length"), model.window};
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
  std::string operator()(const auto& value) const {
    return nlohmann::json(value).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  }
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
  if (const std::string place = datasets::model_path(path); place != path) return read_model(place);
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

std::string fingerprint_of_model(const Archive& checkpoint) {
  return detail::in_hex(detail::fingerprint_of_tensors(checkpoint.group("parameters")));
}

Index count_learned(const Archive& checkpoint, std::span<const std::uint64_t> text_hashes) {
  return std::lround(detail::SeenTexts(checkpoint).count_among(text_hashes));
}

std::vector<std::string> model_files_in(const std::string& folder) {
  const auto files = detail::model_files_in(folder);
  return {files.begin(), files.end()};
}

void export_model(const std::string& file, const std::string& folder) {
  Archive checkpoint = read_model(file);
  if (checkpoint.contains("training") && checkpoint.integer("training/finished") == 0)
    throw Error("{}: it is the state of an unfinished run; finish that with --resume, then export its model",
                file);
  detail::scrub(checkpoint);
  detail::StagedFolder staged(folder);
  if (detail::holds_bert(checkpoint) &&
      checkpoint.text("task") != detail::parser_task) {  // no class of `transformers` parses
    export_bert(checkpoint, staged.path());
  } else {
    export_tensors(checkpoint, staged.path());
  }
  staged.commit();
}

}  // namespace heed::tasks
