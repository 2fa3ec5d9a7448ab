#include <array>
#include <functional>
#include <heed/core/detail/archive_file.hpp>
#include <heed/core/detail/json_file.hpp>
#include <heed/core/error.hpp>
#include <heed/core/safetensors.hpp>
#include <heed/nn/bert.hpp>
#include <heed/nn/bert_folder.hpp>

namespace heed::nn {
namespace {

using heed::detail::Json;
using heed::detail::JsonFile;
using PublishedTensors = std::map<std::string, Tensor>;

/// One of our parameters, and the published tensors that lie in it one above the other.
struct Counterpart {
  std::string path;
  std::vector<std::string> names;
  Shape shape;  // of each published tensor
};

/// Gives each parameter of the `scope` "bert", "pooler", "masked_lm" or "head" to `visit`. This one table
/// serves both reading and writing.
void for_each_counterpart(std::string_view scope, const BertOptions& options, Index labels,
                          const std::function<void(const Counterpart&)>& visit) {
  const auto module = [&](const std::string& path, const std::vector<std::string>& names,
                          const Shape& weight) {
    for (const std::string part : {"weight", "bias"}) {
      Counterpart each{fmt::format("{}/{}", path, part), names, part == "bias" ? Shape{weight[0]} : weight};
      for (std::string& name : each.names) name += "." + part;
      visit(each);
    }
  };
  const Index width = options.width;
  if (scope == "head") module("head", {"classifier"}, {labels, width});
  if (scope == "pooler") module("pooler/dense", {"pooler.dense"}, {width, width});
  if (scope == "masked_lm") {
    module("masked_lm/transform", {"cls.predictions.transform.dense"}, {width, width});
    module("masked_lm/norm", {"cls.predictions.transform.LayerNorm"}, {width});
    visit({"masked_lm/decoder/bias", {"cls.predictions.bias"}, {options.vocabulary_size}});
  }
  if (scope != "bert") return;

  const auto table = [&](std::string_view ours, std::string_view theirs, Index rows) {
    visit({fmt::format("bert/embeddings/{}/weight", ours),
           {fmt::format("embeddings.{}_embeddings.weight", theirs)},
           {rows, width}});
  };
  table("words", "word", options.vocabulary_size);
  table("positions", "position", options.max_length);
  table("segments", "token_type", options.segments);
  module("bert/embeddings/norm", {"embeddings.LayerNorm"}, {width});
  for (int i = 0; i < options.layers; ++i) {
    const std::string ours = fmt::format("bert/encoder/layers/{}/", i);
    const std::string theirs = fmt::format("encoder.layer.{}.", i);
    const std::string self = theirs + "attention.self.";
    module(ours + "attention/qkv", {self + "query", self + "key", self + "value"}, {width, width});
    module(ours + "attention/output", {theirs + "attention.output.dense"}, {width, width});
    module(ours + "attention_norm", {theirs + "attention.output.LayerNorm"}, {width});
    module(ours + "feed_forward/expand", {theirs + "intermediate.dense"}, {options.feed_forward, width});
    module(ours + "feed_forward/contract", {theirs + "output.dense"}, {width, options.feed_forward});
    module(ours + "feed_forward_norm", {theirs + "output.LayerNorm"}, {width});
  }
}

/// A task, its class in `transformers`, and its scopes.
struct PublishedKind {
  std::string task;
  std::string architecture;
  std::vector<std::string> scopes;
};

PublishedKind kind_for_task(std::string_view task) {
  if (task == "tagger") return {"tagger", "BertForTokenClassification", {"bert", "head"}};
  if (task == "classifier")
    return {"classifier", "BertForSequenceClassification", {"bert", "pooler", "head"}};
  if (task == "masked-lm") return {"masked-lm", "BertForMaskedLM", {"bert", "masked_lm"}};
  return {"encoder", "BertModel", {"bert"}};
}

std::string declared_class(const JsonFile& config) {
  const Json& classes = config.at("architectures");
  return classes.is_array() && !classes.empty() && classes[0].is_string() ? classes[0].get<std::string>()
                                                                          : "";
}

void check_is_bert(const JsonFile& config) {
  const std::string declared = declared_class(config);
  const std::string type =  // the oldest files have no "model_type"
      config.text("model_type", declared.empty() || declared.starts_with("Bert") ? "bert" : declared);
  if (type != "bert") {
    throw Error(R"({}: the architecture is "{}", and only "bert" is supported)", config.name,
                heed::detail::shown(type));
  }
  if (config.flag("is_decoder", false)) throw Error("{}: a BERT as a decoder is not supported", config.name);
  if (const std::string positions = config.text("position_embedding_type", "absolute");
      positions != "absolute") {
    throw Error(R"({}: the positions are "{}", and only "absolute" is supported)", config.name,
                heed::detail::shown(positions));
  }
  if (const std::string activation = config.text("hidden_act", "gelu");
      activation != "gelu" && activation != "relu") {
    throw Error(R"({}: the activation is "{}", and only "gelu" and "relu" are supported)", config.name,
                heed::detail::shown(activation));
  }
}

/// Our name for each whole-number setting, and theirs.
constexpr std::array<std::pair<const char*, const char*>, 7> published_sizes{{
    {"config/vocabulary_size", "vocab_size"},
    {"config/width", "hidden_size"},
    {"config/heads", "num_attention_heads"},
    {"config/layers", "num_hidden_layers"},
    {"config/feed_forward", "intermediate_size"},
    {"config/max_length", "max_position_embeddings"},
    {"config/segments", "type_vocab_size"},
}};

BertOptions published_options(const JsonFile& config) {
  check_is_bert(config);
  Archive settings(config.name);
  settings.merge(describe(BertOptions{}));
  for (const auto& [ours, theirs] : published_sizes)
    settings.set(ours, config.integer(theirs, settings.integer(ours)));
  settings.set("config/activation", config.text("hidden_act", "gelu"));
  settings.set("config/norm_epsilon", config.real("layer_norm_eps", 1e-12));
  settings.set("config/dropout", config.real("hidden_dropout_prob", 0.1));
  return bert_options(settings);
}

std::string weights_file(const std::string& folder) {
  std::string file = heed::detail::file_in(folder, "model.safetensors");
  if (heed::detail::file_exists(file)) return file;
  for (const char* other : {"pytorch_model.bin", "model.safetensors.index.json", "tf_model.h5"}) {
    if (!heed::detail::file_exists(heed::detail::file_in(folder, other))) continue;
    throw Error(
        "{}: the file is missing, and {} cannot stand in for it: save the model as one safetensors file",
        file, other);
  }
  return file;
}

/// Without "bert.", and with "weight" and "bias" for TensorFlow's "gamma" and "beta".
PublishedTensors with_plain_names(const PublishedTensors& tensors) {
  PublishedTensors plain;
  for (const auto& [published, tensor] : tensors) {
    std::string name = published.starts_with("bert.") ? published.substr(5) : published;
    if (name.ends_with(".gamma")) name.replace(name.size() - 5, 5, "weight");
    if (name.ends_with(".beta")) name.replace(name.size() - 4, 4, "bias");
    plain[name] = tensor;
  }
  // Of two tied tensors, a file may keep either.
  for (const auto& [kept, wanted] :
       {std::pair("cls.predictions.decoder.bias", "cls.predictions.bias"),
        {"cls.predictions.decoder.weight", "embeddings.word_embeddings.weight"}}) {
    if (plain.contains(kept)) plain.emplace(wanted, plain.at(kept));
  }
  return plain;
}

Index label_count(const PublishedTensors& tensors) {
  const auto head = tensors.find("classifier.weight");
  return head != tensors.end() && head->second.rank() == 2 ? head->second.shape()[0] : 0;
}

/// A head that scores anything but one choice among labels is left behind.
PublishedKind published_kind(const JsonFile& config, const PublishedTensors& tensors) {
  const bool is_one_choice = label_count(tensors) != 1 &&
                             config.text("problem_type", "single_label_classification").starts_with("single");
  for (const char* task : {"tagger", "classifier"}) {
    if (is_one_choice && declared_class(config) == kind_for_task(task).architecture)
      return kind_for_task(task);
  }
  const bool fills_masks =
      tensors.contains("cls.predictions.transform.dense.weight") && config.flag("tie_word_embeddings", true);
  return kind_for_task(fills_masks ? "masked-lm" : "encoder");
}

std::vector<std::string> published_labels(const JsonFile& config, Index count) {
  const auto named = static_cast<Index>(config.at("id2label").size());
  if (named != 0 && named != count) {
    throw Error("{}: it names {} labels, but the head has {}", config.name, named, count);
  }
  std::vector<std::string> labels(count);
  for (Index i = 0; i < count; ++i) {
    labels[i] = config.text(fmt::format("id2label/{}", i), fmt::format("LABEL_{}", i));
  }
  return labels;
}

}  // namespace

Archive read_bert(const std::string& folder) {
  const JsonFile config = JsonFile::read(heed::detail::file_in(folder, "config.json"));
  const BertOptions options = published_options(config);
  const std::string file = weights_file(folder);
  PublishedTensors tensors = with_plain_names(read_safetensors(file).tensors);
  if (tensors.contains(fmt::format("encoder.layer.{}.output.dense.weight", options.layers))) {
    throw Error("{}: it holds more than the {} layers that config.json gives", file, options.layers);
  }
  PublishedKind kind = published_kind(config, tensors);
  if (kind.task != "classifier" && tensors.contains("pooler.dense.weight"))
    kind.scopes.emplace_back("pooler");

  Archive checkpoint(folder);
  checkpoint.set("task", kind.task);
  checkpoint.merge(describe(options));
  const Index labels = label_count(tensors);
  for (const std::string& scope : kind.scopes) {
    for_each_counterpart(scope, options, labels, [&](const Counterpart& each) {
      std::vector<Tensor> parts;
      for (const std::string& name : each.names) {
        const auto found = tensors.extract(name);
        if (found.empty()) throw Error("{}: the tensor {} is missing", file, name);
        if (found.mapped().shape() != each.shape) {
          throw Error("{}: the tensor {} has shape {}, but config.json calls for {}", file, name,
                      found.mapped().shape().str(), each.shape.str());
        }
        parts.push_back(found.mapped());
      }
      checkpoint.set("parameters/" + each.path, parts.size() == 1 ? parts[0] : concatenate(parts, 0));
    });
  }
  if (checkpoint.contains("parameters/head"))
    checkpoint.set("vocabulary/labels", published_labels(config, labels));
  return checkpoint;
}

void write_bert(const std::string& folder, const Archive& checkpoint) {
  const BertOptions options = bert_options(checkpoint);
  PublishedKind kind = kind_for_task(checkpoint.contains("task") ? checkpoint.text("task") : "");
  if (kind.task == "encoder" && checkpoint.contains("parameters/pooler")) kind.scopes.emplace_back("pooler");
  std::vector<std::string> labels;
  if (kind.scopes.back() == "head") labels = checkpoint.texts("vocabulary/labels");

  Safetensors weights{.metadata = {{"format", "pt"}}};
  for (const std::string& scope : kind.scopes) {
    const std::string prefix =
        kind.task != "encoder" && (scope == "bert" || scope == "pooler") ? "bert." : "";
    for_each_counterpart(scope, options, std::ssize(labels), [&](const Counterpart& each) {
      const Tensor& whole = checkpoint.tensor("parameters/" + each.path);
      const Index rows = each.shape[0];
      const Index parts = std::ssize(each.names);
      if (whole.shape() != each.shape.with(0, parts * rows)) {
        throw Error("{}: {} has shape {}, which does not fit the settings", checkpoint.source(), each.path,
                    whole.shape().str());
      }
      for (Index i = 0; i < parts; ++i) {
        weights.tensors[prefix + each.names[i]] =
            parts == 1 ? whole : slice(whole, 0, i * rows, (i + 1) * rows);
      }
    });
  }

  Json config = Json::object();
  config["model_type"] = "bert";
  config["architectures"].push_back(kind.architecture);
  for (const auto& [ours, theirs] : published_sizes) config[theirs] = checkpoint.integer(ours);
  config["hidden_act"] = checkpoint.text("config/activation");
  config["layer_norm_eps"] = checkpoint.real("config/norm_epsilon");
  config["hidden_dropout_prob"] = checkpoint.real("config/dropout");
  for (std::size_t i = 0; i < labels.size(); ++i) {
    config["id2label"][std::to_string(i)] = labels[i];
    config["label2id"][labels[i]] = i;
  }
  heed::detail::create_folder(folder);
  write_safetensors(heed::detail::file_in(folder, "model.safetensors"), weights);
  heed::detail::replace_file(heed::detail::file_in(folder, "config.json"), heed::detail::json_text(config, 2) + "\n");
}

}  // namespace heed::nn
