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

constexpr std::array<PublishedKind, 6> published_kinds{{
    {"tagger", "ForTokenClassification", "", PublishedHead::tokens},
    {"classifier", "ForSequenceClassification", "single_label_classification", PublishedHead::texts},
    {"multi-label", "ForSequenceClassification", "multi_label_classification", PublishedHead::texts},
    {"regressor", "ForSequenceClassification", "regression", PublishedHead::texts},
    {"masked-lm", "ForMaskedLM", "", PublishedHead::masked_lm},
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

/// What lies on top of a folder's encoder.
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
  if (declared.ends_with("ForTokenClassification")) return {&kind_for_task("tagger"), rows_of("classifier")};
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
  if (rows_of(family.weights.at("masked_lm/transform")[0]) > 0 && config.flag("tie_word_embeddings", true))
    return {&kind_for_task("masked-lm")};
  if (declared.empty() && (rows_of("classifier") > 0 || rows_of(text_head) > 0))
    return {.left_behind = R"(of a kind that config.json does not name under "architectures")"};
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

}  // namespace

Archive read_bert(const std::string& folder) {
  const JsonFile config = JsonFile::read(heed::detail::file_in(folder, "config.json"));
  const BertOptions options = detail::published_options(config);
  auto file = detail::PublishedTensors::read(folder, options);
  const FoundHead head = find_head(config, detail::family_named(options.family, folder), file);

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
  if (file.tensors.contains("pooler.dense.weight")) take(PublishedHead::spare_pooler);
  if (head.outputs > 0) checkpoint.set("vocabulary/labels", published_labels(config, head.outputs));
  if (head.kind->task == "multi-label" && !config.at("thresholds").is_null()) {
    checkpoint.set("config/thresholds", published_thresholds(config, head.outputs));
  }
  if (head.outputs > 0 && config.flag("reads_pairs", false)) checkpoint.set("config/pairs", Index{1});
  return checkpoint;
}

void write_bert(const std::string& folder, const Archive& checkpoint) {
  const BertOptions options = bert_options(checkpoint);
  const detail::Family& family = detail::family_named(options.family, checkpoint.source());
  const PublishedKind& kind = kind_for_task(checkpoint.contains("task") ? checkpoint.text("task") : "");
  const bool is_bare = kind.head == PublishedHead::spare_pooler;
  const auto labels = is_bare || kind.head == PublishedHead::masked_lm
                          ? std::vector<std::string>()
                          : checkpoint.texts("vocabulary/labels");

  Safetensors weights{.metadata = {{"format", "pt"}}};
  const bool has_head = !is_bare || checkpoint.contains("parameters/pooler");
  for (const detail::MappedWeight& each :
       mapped_weights(options, has_head ? kind.head : PublishedHead::none, std::ssize(labels))) {
    const Tensor& whole = checkpoint.tensor("parameters/" + each.path);
    const Index rows = each.shape[0];
    const Index parts = std::ssize(each.names);
    if (whole.shape() != each.shape.with(0, parts * rows)) {
      throw Error("{}: {} has shape {}, which does not fit the settings", checkpoint.source(), each.path,
                  whole.shape().str());
    }
    const bool is_in_encoder = each.path.starts_with("bert/") || each.names[0].starts_with("pooler.");
    for (Index i = 0; i < parts; ++i) {
      weights.tensors[(is_in_encoder && !is_bare ? family.prefix : "") + each.names[i]] =
          parts == 1 ? whole : slice(whole, 0, i * rows, (i + 1) * rows);
    }
  }

  Json config = detail::published_config(options);
  config["architectures"].push_back(fmt::format("{}{}", family.class_name, kind.class_ending));
  if (!kind.problem_type.empty()) config["problem_type"] = kind.problem_type;
  if (checkpoint.contains("config/thresholds")) config["thresholds"] = checkpoint.reals("config/thresholds");
  if (checkpoint.contains("config/pairs")) config["reads_pairs"] = checkpoint.integer("config/pairs") != 0;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    config["id2label"][std::to_string(i)] = labels[i];
    config["label2id"][labels[i]] = i;
  }
  heed::detail::create_folder(folder);
  write_safetensors(heed::detail::file_in(folder, "model.safetensors"), weights);
  heed::detail::replace_file(heed::detail::file_in(folder, "config.json"),
                             heed::detail::json_text(config, 2) + "\n");
}

}  // namespace heed::nn
