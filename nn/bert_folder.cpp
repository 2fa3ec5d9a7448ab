#include <fmt/ranges.h>

#include <algorithm>
#include <heed/core/detail/printable.hpp>
#include <heed/core/error.hpp>
#include <heed/core/safetensors.hpp>
#include <heed/nn/bert_folder.hpp>
#include <heed/nn/detail/family.hpp>
#include <heed/nn/detail/published_tensors.hpp>

namespace heed::nn {
namespace {

using detail::PublishedHead;
using heed::detail::Json;
using heed::detail::JsonFile;

/// A task, and what `transformers` calls it.
struct PublishedKind {
  std::string_view task;
  std::string_view class_ending;
  std::string_view problem_type;
  PublishedHead head;
};

constexpr std::array<PublishedKind, 7> published_kinds{{
    {"tagger", "ForTokenClassification", "", PublishedHead::tokens},
    {"classifier", "ForSequenceClassification", "single_label_classification", PublishedHead::texts},
    {"multi-label", "ForSequenceClassification", "multi_label_classification", PublishedHead::texts},
    {"regressor", "ForSequenceClassification", "regression", PublishedHead::texts},
    {"masked-lm", "ForMaskedLM", "", PublishedHead::masked_lm},
    {"language-model", "", "", PublishedHead::causal_lm},  // the family names its class
    {"encoder", "Model", "", PublishedHead::spare_pooler},
}};

const PublishedKind& kind_for_task(std::string_view task) {
  return *std::ranges::find(published_kinds.begin(), published_kinds.end() - 1, task, &PublishedKind::task);
}

std::vector<std::string> published_labels(const JsonFile& config, Index count) {
  const auto named = static_cast<Index>(config.at("id2label").size());
  if (named != 0 && named != count)
    throw Error(R"({}: "id2label" names {} labels, but the head has {})", config.name, named, count);
  std::vector<std::string> labels(count);
  std::map<std::string, Index> uses;
  for (Index i = 0; i < count; ++i) {
    labels[i] = config.text(fmt::format("id2label/{}", i), fmt::format("LABEL_{}", i));
    if (++uses[labels[i]] > 1)
      throw Error(R"({}: "id2label" has "{}" twice)", config.name, heed::detail::shown(labels[i]));
  }
  return labels;
}

/// What lies on top of a folder's body.
struct FoundHead {
  const PublishedKind* kind = &published_kinds.back();
  Index outputs = 0;
  std::string left_behind{};  // a trained head that no task runs, in words
};

FoundHead find_head(const JsonFile& config, const detail::Family& family,
                    const detail::PublishedTensors& file) {
  const std::string declared = detail::declared_class(config);
  const std::string& text_head =
      (family.text_head.contains("head") ? family.text_head : family.weights).at("head")[0];
  const auto rows_of = [&](std::string_view module) {
    const auto found = file.tensors.find(fmt::format("{}.weight", module));
    return found != file.tensors.end() && found->second.rank() == 2 ? found->second.shape()[0] : 0;
  };
  if (declared.ends_with("ForTokenClassification"))
    return {&kind_for_task("tagger"), rows_of(family.weights.at("head")[0])};
  if (declared.ends_with("ForSequenceClassification")) {
    const Index outputs = rows_of(text_head);
    const std::string problem = config.text("problem_type");
    if (problem == "regression" && outputs > 1)
      return {.left_behind = fmt::format("a regression of {} numbers", outputs)};
    if (problem == "multi_label_classification") return {&kind_for_task("multi-label"), outputs};
    if (!problem.empty() && problem != "regression" && problem != "single_label_classification") {
      throw Error(R"({}: the "problem_type" is "{}", which Heed does not know)", config.name,
                  heed::detail::shown(problem));
    }
    return {&kind_for_task(outputs == 1 ? "regressor" : "classifier"), outputs};
  }
  // ModernBERT's heads for other jobs have the masked LM's first layer too.
  if (family.has("masked_lm/transform") && rows_of(family.weights.at("masked_lm/transform")[0]) > 0 &&
      file.tensors.contains(family.vocabulary_layer + ".bias"))
    return {&kind_for_task("masked-lm")};
  if (declared.empty() && (rows_of("classifier") > 0 || rows_of(text_head) > 0))
    return {.left_behind = R"(of a kind that config.json does not name under "architectures")"};
  if (family.block.causal && (declared.empty() || declared.ends_with(family.language_model_class)))
    return {&kind_for_task("language-model")};
  return {.left_behind =
              declared.find("For") == std::string::npos ? "" : "that of a " + heed::detail::shown(declared)};
}

std::vector<double> published_thresholds(const JsonFile& config, Index labels) {
  const Json& list = config.at("thresholds");
  const auto is_share = [](const Json& entry) { return entry.is_number() && entry >= 0 && entry <= 1; };
  if (!list.is_array() || std::ssize(list) != labels || !std::all_of(list.begin(), list.end(), is_share)) {
    throw Error(R"({}: "thresholds" is not a probability for each label)", config.name);
  }
  return list.get<std::vector<double>>();
}

/// Whether a lone output goes through a sigmoid. sentence-transformers may name the function, in three
/// places.
bool has_sigmoid(const std::string& folder, const JsonFile& config) {
  const JsonFile own =
      JsonFile::read_if_there(heed::detail::file_in(folder, "config_sentence_transformers.json"));
  const std::string name =
      own.text("activation_fn", config.text("sentence_transformers/activation_fn",
                                            config.text("sbert_ce_default_activation_function")));
  if (name.empty()) return config.text("problem_type") != "regression";
  if (name.ends_with(".Sigmoid") || name.ends_with(".Identity")) return name.ends_with(".Sigmoid");
  throw Error(R"({}: the activation of its output is "{}", and only Sigmoid and Identity are supported)",
              folder, heed::detail::shown(name));
}

/// `generate` goes by generation_config.json, where that names the ends.
JsonFile read_config(const std::string& folder) {
  JsonFile config = JsonFile::read(heed::detail::file_in(folder, "config.json"));
  const JsonFile generation =
      JsonFile::read_if_there(heed::detail::file_in(folder, "generation_config.json"));
  if (const Json& ends = generation.at("eos_token_id"); !ends.is_null()) config.root["eos_token_id"] = ends;
  return config;
}

/// What a head needs beside its weights.
void read_head_settings(const std::string& folder, const JsonFile& config, const FoundHead& head,
                        Archive& checkpoint) {
  checkpoint.set("vocabulary/labels", published_labels(config, head.outputs));
  if (head.kind->task == "multi-label" && !config.at("thresholds").is_null())
    checkpoint.set("config/thresholds", published_thresholds(config, head.outputs));
  if (head.kind->task == "regressor" && has_sigmoid(folder, config))
    checkpoint.set("config/value_sigmoid", Index{1});
  if (config.flag("reads_pairs", false)) checkpoint.set("config/pairs", Index{1});
  if (const std::string piece = config.text("heed_word_piece"); !piece.empty())
    checkpoint.set("config/word_piece", piece);
  if (!config.at("heed_window").is_null()) checkpoint.set("config/window", config.integer("heed_window", 0));
}

void write_head_settings(const Archive& checkpoint, const PublishedKind& kind, Json& config) {
  const bool is_squashed = checkpoint.contains("config/value_sigmoid");
  if (!is_squashed) config["problem_type"] = kind.problem_type.empty() ? Json() : Json(kind.problem_type);
  if (kind.task == "regressor") {
    config["sbert_ce_default_activation_function"] =
        is_squashed ? "torch.nn.modules.activation.Sigmoid" : "torch.nn.modules.linear.Identity";
  }
  if (checkpoint.contains("config/thresholds")) config["thresholds"] = checkpoint.reals("config/thresholds");
  if (checkpoint.contains("config/pairs")) config["reads_pairs"] = checkpoint.integer("config/pairs") != 0;
  if (checkpoint.contains("config/word_piece"))
    config["heed_word_piece"] = checkpoint.text("config/word_piece");
  if (checkpoint.contains("config/window")) config["heed_window"] = checkpoint.integer("config/window");
  for (std::size_t i = 0; const std::string& label : checkpoint.texts("vocabulary/labels")) {
    config["id2label"][std::to_string(i)] = label;
    config["label2id"][label] = i++;
  }
}

/// The published tensors, with the family's prefix where a head lies beside the body.
detail::NamedTensors published_weights(const Archive& checkpoint, const BertOptions& options,
                                       PublishedHead head, Index outputs) {
  const detail::Family& family = detail::family_named(options.family, checkpoint.source());
  detail::NamedTensors body;
  detail::NamedTensors all;
  for (const detail::MappedWeight& each : mapped_weights(options, head, outputs)) {
    const Tensor& whole = checkpoint.tensor("parameters/" + each.path);
    if (whole.shape() != each.shape) {
      throw Error("{}: {} has shape {}, which does not fit the settings", checkpoint.source(), each.path,
                  whole.shape().str());
    }
    if (each.path == "head/bias" && head == PublishedHead::texts && !family.text_head_has_bias &&
        max(abs(whole)).item() == 0)
      continue;
    for (Index row = 0; const auto& [name, shape] : each.parts) {
      const bool is_in_body = each.path.starts_with("bert/") || name.starts_with("pooler.");
      if (!is_in_body && head == PublishedHead::spare_pooler) continue;
      (is_in_body ? body : all)[name] = each.parts.size() == 1 ? whole : slice(whole, 0, row, row + shape[0]);
      row += shape[0];
    }
  }
  if (head == PublishedHead::masked_lm && !options.tied)  // version 4 of `transformers` has this name for it
    all[family.weights.at("masked_lm/decoder")[0] + ".bias"] = all.at(family.vocabulary_layer + ".bias");
  if (family.pack_weights != nullptr) family.pack_weights(body);
  const bool is_bare = head == PublishedHead::none || head == PublishedHead::spare_pooler;
  for (const auto& [name, tensor] : body) all[(is_bare ? "" : family.prefix) + name] = tensor;
  return all;
}

}  // namespace

Archive read_bert(const std::string& folder) {
  const JsonFile config = read_config(folder);
  BertOptions options = detail::published_options(config);
  const detail::Family& family = detail::family_named(options.family, folder);
  auto file = detail::PublishedTensors::read(folder, options);
  const FoundHead head = find_head(config, family, file);
  if (file.has_own_vocabulary_layer(family)) options.tied = false;
  if (head.kind->head == PublishedHead::texts && !family.text_head_has_bias)
    file.tensors.emplace(family.text_head.at("head")[0] + ".bias", Tensor::zeros({head.outputs}));

  Archive checkpoint(folder);
  checkpoint.set("task", std::string(head.kind->task));
  checkpoint.merge(detail::describe(options));
  if (!head.left_behind.empty()) checkpoint.set("config/unused_head", head.left_behind);
  const auto take = [&](PublishedHead part) {
    for (const detail::MappedWeight& weight : mapped_weights(options, part, head.outputs)) {
      const std::string path = "parameters/" + weight.path;
      if (!checkpoint.contains(path)) checkpoint.set(path, file.take(weight));
    }
  };
  take(head.kind->head == PublishedHead::spare_pooler ? PublishedHead::none : head.kind->head);
  if (family.has("pooler/dense") && file.tensors.contains(family.weights.at("pooler/dense")[0] + ".weight"))
    take(PublishedHead::spare_pooler);
  if (head.outputs > 0) read_head_settings(folder, config, head, checkpoint);
  if (const auto unused = file.unused(family); !unused.empty() && head.kind->task != "encoder")
    checkpoint.set("config/unused_tensors", heed::detail::shown(fmt::to_string(fmt::join(unused, ", "))));
  return checkpoint;
}

void write_bert(const std::string& folder, const Archive& checkpoint) {
  const BertOptions options = bert_options(checkpoint);
  const detail::Family& family = detail::family_named(options.family, checkpoint.source());
  const PublishedKind& kind = kind_for_task(checkpoint.contains("task") ? checkpoint.text("task") : "");
  const bool has_labels = kind.head == PublishedHead::texts || kind.head == PublishedHead::tokens;
  const bool has_head = kind.head != PublishedHead::spare_pooler || checkpoint.contains("parameters/pooler");
  const Safetensors weights{
      published_weights(checkpoint, options, has_head ? kind.head : PublishedHead::none,
                        has_labels ? std::ssize(checkpoint.texts("vocabulary/labels")) : 0),
      {{"format", "pt"}}};

  Json config = detail::published_config(options);
  config["architectures"].push_back(family.class_name + (kind.head == PublishedHead::causal_lm
                                                             ? family.language_model_class
                                                             : std::string(kind.class_ending)));
  // A decoder's head finds the end of a padded text by this id.
  if (!options.end_ids.empty()) config["pad_token_id"] = options.end_ids.front();
  // The tokeniser adds any opening token, and the default is an id of one vocabulary.
  if (family.block.causal) config["bos_token_id"] = nullptr;
  if (has_labels) write_head_settings(checkpoint, kind, config);
  heed::detail::create_folder(folder);
  write_safetensors(heed::detail::file_in(folder, "model.safetensors"), weights);
  heed::detail::replace_file(heed::detail::file_in(folder, "config.json"),
                             heed::detail::json_text(config, 2) + "\n");
}

}  // namespace heed::nn
