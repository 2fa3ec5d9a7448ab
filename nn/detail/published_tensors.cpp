#include <heed/core/detail/json_file.hpp>
#include <heed/core/detail/printable.hpp>
#include <heed/core/error.hpp>
#include <heed/core/safetensors.hpp>
#include <heed/nn/detail/families.hpp>
#include <heed/nn/detail/published_tensors.hpp>
#include <set>

namespace heed::nn::detail {
namespace {

using heed::detail::file_exists;
using heed::detail::file_in;
using VisitCounterpart = std::function<void(const Counterpart&)>;

void visit_module(const VisitCounterpart& visit, std::string_view path, std::string_view prefix,
                  std::span<const std::string_view> names, const Shape& weight) {
  for (const std::string_view part : {"weight", "bias"}) {
    Counterpart each{fmt::format("{}/{}", path, part), {}, part == "bias" ? Shape{weight[0]} : weight};
    for (const std::string_view name : names)
      each.names.push_back(fmt::format("{}{}.{}", prefix, name, part));
    visit(each);
  }
}

void visit_module(const VisitCounterpart& visit, std::string_view path, std::string_view name,
                  const Shape& weight) {
  visit_module(visit, path, "", {&name, 1}, weight);
}

void visit_encoder(const VisitCounterpart& visit, const BertOptions& options, const LayerNames& names,
                   Index narrow) {
  const Index width = options.width;
  const auto table = [&](std::string_view ours, std::string_view theirs, Index rows) {
    visit({fmt::format("bert/embeddings/{}/weight", ours),
           {fmt::format("embeddings.{}_embeddings.weight", theirs)},
           {rows, narrow}});
  };
  table("words", "word", options.vocabulary_size);
  table("positions", "position", options.max_length + options.padding_id + 1);
  if (options.segments > 0) table("segments", "token_type", options.segments);
  visit_module(visit, "bert/embeddings/norm", "embeddings.LayerNorm", {narrow});
  if (narrow != width)
    visit_module(visit, "bert/embeddings/projection", "embeddings_project", {width, narrow});
  if (options.relative_buckets > 0) {
    visit({"bert/encoder/relative_bias",
           {"encoder.relative_attention_bias.weight"},
           {options.relative_buckets, options.heads}});
  }
  for (int i = 0; i < options.layers; ++i) {
    const std::string ours = fmt::format("bert/encoder/layers/{}/", i);
    const std::string theirs = fmt::format("{}{}.", names.layer, i);
    const auto module = [&](const char* path, std::string_view name, const Shape& weight) {
      visit_module(visit, ours + path, theirs, {&name, 1}, weight);
    };
    visit_module(visit, ours + "attention/qkv", theirs, names.qkv, {width, width});
    module("attention/output", names.output, {width, width});
    module("attention_norm", names.attention_norm, {width});
    module("feed_forward/expand", names.expand, {options.feed_forward, width});
    module("feed_forward/contract", names.contract, {width, options.feed_forward});
    module("feed_forward_norm", names.feed_forward_norm, {width});
  }
}

std::map<std::string, Tensor> read_shards(const std::string& folder, const heed::detail::JsonFile& index) {
  const heed::detail::Json& places = index.at("weight_map");
  if (!places.is_object() || places.empty())
    throw Error(R"({}: "weight_map" is missing, or lists no tensor)", index.name);
  std::set<std::string> shards;
  for (const heed::detail::Json& shard : places) {
    if (!shard.is_string() || shard.get_ref<const std::string&>().find('/') != std::string::npos) {
      throw Error(R"({}: "weight_map" names something other than a file of this folder)", index.name);
    }
    shards.insert(shard.get<std::string>());
  }
  std::map<std::string, Tensor> tensors;
  for (const std::string& shard : shards) {
    for (auto& [name, tensor] : read_safetensors(file_in(folder, shard)).tensors) {
      if (places.contains(name) && places[name] == shard) tensors[name] = std::move(tensor);
    }
  }
  return tensors;
}

PublishedTensors read_as_named(const std::string& folder) {
  const std::string file = file_in(folder, "model.safetensors");
  if (file_exists(file)) return {file, read_safetensors(file).tensors};
  if (const std::string index = file + ".index.json"; file_exists(index)) {
    return {index, read_shards(folder, heed::detail::JsonFile::read(index))};
  }
  for (const char* pickle : {"pytorch_model.bin", "pytorch_model.bin.index.json"}) {
    if (!file_exists(file_in(folder, pickle))) continue;
    throw Error(
        "{0}: the file is missing, and {1} is a pickle, which can run code when it is read. To convert it to "
        "safetensors: "
        R"py(python -c "import transformers as t; getattr(t, t.AutoConfig.from_pretrained('{2}').architectures[0]).from_pretrained('{2}').save_pretrained('{2}')")py",
        file, pickle, folder);
  }
  throw Error("{}: the file is missing", file);
}

}  // namespace

void for_each_counterpart(Part part, const BertOptions& options, Index outputs,
                          const VisitCounterpart& visit) {
  const Family& family = family_named(options.family, "Bert");
  const Index width = options.width;
  const Index narrow = options.embedding_width > 0 ? options.embedding_width : width;
  switch (part) {
    case Part::encoder:
      return visit_encoder(visit, options, family.layer, narrow);
    case Part::spare_pooler:
      return visit_module(visit, "pooler/dense", "pooler.dense", {width, width});
    case Part::text_head:
      visit_module(visit, "pooler/dense", family.text_head.pooler, {width, width});
      return visit_module(visit, "head", family.text_head.head, {outputs, width});
    case Part::tag_head:
      return visit_module(visit, "head", "classifier", {outputs, width});
    case Part::masked_lm:
      visit_module(visit, "masked_lm/transform", family.masked_lm.transform, {narrow, width});
      visit_module(visit, "masked_lm/norm", family.masked_lm.norm, {narrow});
      return visit(
          {"masked_lm/decoder/bias", {std::string(family.masked_lm.bias)}, {options.vocabulary_size}});
  }
}

PublishedTensors PublishedTensors::read(const std::string& folder, const BertOptions& options) {
  const Family& family = family_named(options.family, folder);
  PublishedTensors result = read_as_named(folder);
  for (const auto& [published, tensor] : std::exchange(result.tensors, {})) {
    std::string name = published.substr(published.starts_with(family.prefix) ? family.prefix.size() : 0);
    if (name.ends_with(".gamma")) name.replace(name.size() - 5, 5, "weight");  // as TensorFlow had them
    if (name.ends_with(".beta")) name.replace(name.size() - 4, 4, "bias");
    result.tensors[name] = tensor;
  }
  // Of two tied tensors, a file may keep either.
  for (const auto& [kept, wanted] :
       {std::pair(".bias", family.masked_lm.bias), {".weight", "embeddings.word_embeddings.weight"}}) {
    const auto found = result.tensors.find(std::string(family.masked_lm.decoder) + kept);
    if (found != result.tensors.end()) result.tensors.emplace(wanted, found->second);
  }
  if (result.tensors.contains(
          fmt::format("{}{}.{}.weight", family.layer.layer, options.layers, family.layer.contract))) {
    throw Error(R"({}: it holds more than the {} layers that config.json gives in "{}")", result.file,
                options.layers, family.settings.layers);
  }
  return result;
}

Tensor PublishedTensors::take(const Counterpart& parameter) {
  std::vector<Tensor> parts;
  for (const std::string& name : parameter.names) {
    const auto found = tensors.extract(name);
    if (found.empty()) throw Error("{}: the tensor {} is missing", file, name);
    if (found.mapped().shape() != parameter.shape) {
      throw Error("{}: the tensor {} has shape {}, but config.json calls for {}", file, name,
                  found.mapped().shape().str(), parameter.shape.str());
    }
    parts.push_back(found.mapped());
  }
  return parts.size() == 1 ? parts[0] : concatenate(parts, 0);
}

}  // namespace heed::nn::detail
