#include <array>
#include <heed/core/detail/json_file.hpp>
#include <heed/core/detail/printable.hpp>
#include <heed/core/error.hpp>
#include <heed/core/safetensors.hpp>
#include <heed/nn/detail/published_tensors.hpp>
#include <tuple>

namespace heed::nn::detail {
namespace {

using heed::detail::file_exists;
using heed::detail::file_in;

NamedTensors read_shards(const std::string& folder, const heed::detail::JsonFile& index) {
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
  NamedTensors tensors;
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
        "{0}: the file is missing, and {1} is a pickle, which can run code when it is read. This writes a "
        "copy in safetensors, to the folder 'converted': "
        R"py(python -c "import transformers as t; getattr(t, t.AutoConfig.from_pretrained('{2}').architectures[0]).from_pretrained('{2}').save_pretrained('converted'); t.AutoTokenizer.from_pretrained('{2}').save_pretrained('converted')")py",
        file, pickle, folder);
  }
  throw Error("{}: the file is missing", file);
}

}  // namespace

std::vector<MappedWeight> mapped_weights(const BertOptions& options, PublishedHead head, Index outputs) {
  const Family& family = family_named(options.family, "Bert");
  // Parameters that are not initialised take no memory, so a whole model can tell their paths and shapes.
  Parameters parameters({.initialize = false});
  const Bert bert(parameters.root() / "bert", options);
  using enum PublishedHead;
  if (head == spare_pooler || head == texts || (head == tokens && family.pooler_reads_tokens))
    std::ignore = BertPooler(parameters.root() / "pooler", bert);
  if (head == tokens || head == texts)
    std::ignore = Linear(parameters.root() / "head", options.width, outputs);
  if (head == masked_lm) std::ignore = MaskedLmHead(parameters.root() / "masked_lm", bert);
  if (head == causal_lm)
    std::ignore = vocabulary_layer(parameters.root() / "lm_head", bert, Linear::Bias::no);

  WeightMapping mapping = head == texts ? family.text_head : WeightMapping();
  if (!options.tied) mapping["lm_head"] = mapping["masked_lm/decoder"] = {family.vocabulary_layer};
  mapping.insert(family.weights.begin(), family.weights.end());
  std::vector<MappedWeight> all;
  for (const Parameter& parameter : parameters.all()) {
    std::string path = parameter.path();
    std::string layer;
    if (const std::size_t at = path.find_first_of("0123456789"); at != std::string::npos) {
      layer = path.substr(at, path.find('/', at) - at);
      path.replace(at, layer.size(), "#");
    }
    const std::size_t slash = mapping.contains(path) ? path.size() : path.rfind('/');
    std::vector<std::string> names = mapping.at(path.substr(0, slash));
    for (std::string& name : names) {
      if (!layer.empty()) name.replace(name.find('#'), 1, layer);
      if (slash < path.size()) name.append(".").append(path, slash + 1);
    }
    // Grouped keys and values have fewer rows than the queries above them.
    const Shape shape = parameter.value().shape();
    std::vector<Index> rows(names.size(), names.size() == 1 ? shape[0] : (shape[0] - options.width) / 2);
    if (names.size() > 1) rows[0] = options.width;
    MappedWeight& mapped = all.emplace_back(MappedWeight{parameter.path(), shape});
    for (std::size_t i = 0; i < names.size(); ++i)
      mapped.parts.emplace_back(names[i], shape.with(0, rows[i]));
  }
  return all;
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
  if (family.unpack_weights != nullptr) family.unpack_weights(result.tensors);
  // Of two tied tensors, a file may keep either.
  const auto share = [&](const std::string& from, const std::string& to) {
    if (const auto found = result.tensors.find(from); found != result.tensors.end())
      result.tensors.emplace(to, found->second);
  };
  share(family.vocabulary_layer + ".weight", family.weights.at("bert/embeddings/words")[0] + ".weight");
  if (family.has("masked_lm/decoder")) {
    const std::string bias = family.weights.at("masked_lm/decoder")[0] + ".bias";
    share(family.vocabulary_layer + ".bias", bias);
    share(bias, family.vocabulary_layer + ".bias");
  }

  const auto has_layer = [&](int layer) {
    std::string name = family.weights.at("bert/encoder/layers/#/feed_forward/contract")[0] + ".weight";
    return result.tensors.contains(name.replace(name.find('#'), 1, std::to_string(layer)));
  };
  // With fewer, `take` names the first tensor that is missing, unless the count is absurd.
  if (has_layer(options.layers) || options.layers > std::ssize(result.tensors)) {
    throw Error(R"({}: it holds {} than the {} layers that config.json gives in "{}")", result.file,
                has_layer(options.layers) ? "more" : "fewer", options.layers, family.settings.at("layers"));
  }
  return result;
}

bool PublishedTensors::has_own_vocabulary_layer(const Family& family) const {
  const auto own = tensors.find(family.vocabulary_layer + ".weight");
  return own != tensors.end() &&
         !std::ranges::equal(own->second.values(),
                             tensors.at(family.weights.at("bert/embeddings/words")[0] + ".weight").values());
}

Tensor PublishedTensors::take(const MappedWeight& weight) {
  std::vector<Tensor> parts;
  for (const auto& [name, shape] : weight.parts) {
    const auto found = tensors.find(name);
    if (found == tensors.end()) throw Error("{}: the tensor {} is missing", file, name);
    if (found->second.shape() != shape) {
      throw Error("{}: the tensor {} has shape {}, but config.json calls for {}", file, name,
                  found->second.shape().str(), shape.str());
    }
    parts.push_back(found->second);
    taken.insert(name);
    if (weight.parts.size() > 1) tensors.erase(found);  // the joined copy takes its memory
  }
  return parts.size() == 1 ? parts[0] : concatenate(parts, 0);
}

std::vector<std::string> PublishedTensors::unused(const Family& family) const {
  constexpr std::array harmless{"position_ids",     "token_type_ids",      "attn.bias",
                                "attn.masked_bias", "rotary_emb.inv_freq", "seq_relationship.",
                                "predictions.bias", "lm_head.bias"};
  std::vector<std::string> names;
  for (const auto& entry : tensors) {
    const std::string& name = entry.first;
    const auto is_in_name = [&](const char* part) { return name.find(part) != std::string::npos; };
    if (!taken.contains(name) && !name.starts_with(family.vocabulary_layer + '.') &&
        std::ranges::none_of(harmless, is_in_name))
      names.push_back(name);
  }
  return names;
}

}  // namespace heed::nn::detail
