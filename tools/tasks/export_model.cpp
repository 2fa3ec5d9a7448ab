#include <fmt/ranges.h>

#include <filesystem>
#include <heed/core/safetensors.hpp>
#include <heed/datasets/spans.hpp>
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

/// `transformers` has neither a temperature nor a scale for values, so the head takes them in.
void fold_scale_into_head(Archive& checkpoint) {
  const char* const alone = "history/encoder_temperature";  // without the linear model
  const auto temperature = static_cast<float>(
      checkpoint.contains(alone) ? checkpoint.real(alone) : detail::Temperature(checkpoint).temperature);
  const detail::ValueScale scale(checkpoint);
  const auto rescaled = [&](const char* path) {
    return checkpoint.tensor(path) / temperature * static_cast<float>(scale.deviation);
  };
  checkpoint.set("parameters/head/weight", rescaled("parameters/head/weight"));
  checkpoint.set("parameters/head/bias", rescaled("parameters/head/bias") + static_cast<float>(scale.mean));
}

/// What `transformers` will not do as the model does, a sentence each.
std::vector<std::string> lost_in_export(const Archive& checkpoint, const detail::BertConfig& model) {
  std::vector<std::string> lost;
  const auto share = [&](const char* path) { return detail::percent(checkpoint.real(path), 1); };
  if (checkpoint.contains("linear")) {
    lost.emplace_back("the export lacks the linear model beside the encoder");
    if (checkpoint.contains("history/encoder_accuracy") && checkpoint.contains("origin/dev_metric") &&
        checkpoint.text("origin/dev_metric") == "accuracy") {
      lost.back() += fmt::format(": the dev accuracy was {} with it, and {} without",
                                 share("origin/dev_score"), share("history/encoder_accuracy"));
    }
  }
  if (checkpoint.contains("familiarity"))
    lost.emplace_back(
        "the export does not lower its probabilities for unfamiliar words, as Heed does for about one in "
        "twenty texts like those of training");
  if (checkpoint.contains("config/threshold"))
    lost.push_back(
        fmt::format("the export does not abstain; Heed does below {:.4f}, but fit a threshold to the "
                    "export's own probabilities",
                    checkpoint.real("config/threshold")));
  if (checkpoint.contains("config/label_weights")) {
    lost.push_back(
        fmt::format("the export lacks the decision thresholds of rare labels; multiply its probabilities by "
                    "{:.3g} before you take the highest",
                    fmt::join(checkpoint.reals("config/label_weights"), ", ")));
  }
  if (checkpoint.text("task") == "classifier" && model.window < model.options.max_length) {
    lost.push_back(fmt::format(
        "Heed averages a longer text's logits over windows of {} pieces, and transformers does not",
        model.window));
  }
  if (checkpoint.text("task") == "tagger" && !detail::is_published(checkpoint) &&
      datasets::detail::is_bio(checkpoint.texts("vocabulary/labels"))) {
    lost.emplace_back("the export tags each word alone, without the search for well-formed spans");
    if (checkpoint.contains("history/changed_by_search"))
      lost.back() +=
          fmt::format(", which changed {} of the dev set's tags", share("history/changed_by_search"));
  }
  if (detail::restored<detail::PretrainedConfig>(checkpoint).word_piece == "last")
    lost.emplace_back(
        "read each word's tag from its last piece; the pipeline of transformers reads the first");
  if (checkpoint.contains("parameters/head") && checkpoint.text("task") != "tagger" &&
      !model.family().text_head_has_bias) {
    if (const Tensor& bias = checkpoint.tensor("parameters/head/bias"); max(abs(bias)).item() > 0) {
      lost.push_back(
          fmt::format("in transformers the head of a {} has no bias, so add the tensor score.bias to its "
                      "logits; it is up to {:.4g}",
                      model.options.family, max(abs(bias)).item()));
    }
  }
  if (const std::string why = detail::SentenceSettings::of(checkpoint).unsupported;
      !why.empty() && !checkpoint.contains("parameters/head"))
    lost.push_back("the export is the bare encoder, and gives other embeddings: " + why);
  if (checkpoint.contains("config/unused_head"))
    lost.push_back("the export lacks the head, which is " + checkpoint.text("config/unused_head"));
  if (checkpoint.contains("config/unused_tensors"))
    lost.push_back("the export lacks these tensors: " + checkpoint.text("config/unused_tensors"));
  return lost;
}

std::vector<std::string> export_bert(Archive checkpoint, const std::string& folder) {
  const auto model = detail::BertConfig::read(checkpoint);
  const std::string task = checkpoint.text("task");
  const bool has_head = checkpoint.contains("parameters/head");
  auto own = detail::restored<detail::PretrainedConfig>(checkpoint);
  if (task == "tagger" && !detail::is_published(checkpoint) && own.word_piece.empty())
    own.word_piece = "first";
  store(own.fields(), checkpoint);
  if (has_head) fold_scale_into_head(checkpoint);
  std::vector<std::string> lost = lost_in_export(checkpoint, model);

  model.pieces.write(folder, {.max_length = has_head ? model.window : model.options.max_length,
                              .has_segments = model.options.segments > 1,
                              .reads_words = !own.word_piece.empty(),
                              .padding = model.end_token()});
  auto sentences = detail::SentenceSettings::of(checkpoint);
  Archive encoder = checkpoint;
  if (model.window == model.options.max_length) encoder.erase("config/window");
  // No class of `transformers` has a head on a pooled vector.
  if (!own.pooling.empty()) {
    sentences = {own.pooling, own.unit_length, model.window};
    encoder.set("task", "encoder");
  } else {
    checkpoint.erase("parameters/head");
  }
  nn::write_bert(folder, encoder);
  if (sentences.max_length > 0 && sentences.unsupported.empty())
    detail::write_sentence_folder(folder, sentences, checkpoint);
  return lost;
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
        path.starts_with("familiarity/") || (path.starts_with("linear/") && !weights.contains(path))) {
      contents.metadata[path] = std::visit(MetadataText(), value);
    }
  }
  write_safetensors((std::filesystem::path(folder) / "model.safetensors").string(), contents);
}

}  // namespace

std::vector<std::string> export_model(const std::string& file, const std::string& folder) {
  Archive checkpoint = read_model(file);
  if (checkpoint.contains("training") && checkpoint.integer("training/finished") == 0)
    throw Error("{}: it is the state of an unfinished run; finish that with --resume, then export its model",
                file);
  detail::scrub(checkpoint);
  detail::StagedFolder staged(folder);
  std::vector<std::string> lost;
  // No class of `transformers` parses, or has a script's head.
  if (detail::holds_bert(checkpoint) && !checkpoint.contains("parameters/parser") &&
      detail::restored<detail::HeadConfig>(checkpoint).name.empty()) {
    lost = export_bert(checkpoint, staged.path());
  } else {
    export_tensors(checkpoint, staged.path());
  }
  staged.commit();
  return lost;
}

}  // namespace heed::tasks
