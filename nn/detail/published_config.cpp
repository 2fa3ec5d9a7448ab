#include <heed/core/detail/printable.hpp>
#include <heed/core/error.hpp>
#include <heed/nn/detail/families.hpp>
#include <heed/nn/detail/published_config.hpp>

namespace heed::nn::detail {
namespace {

using heed::detail::Json;
using heed::detail::JsonFile;

struct PublishedSize {
  const char* ours;
  std::string_view theirs;
  Index least;
};

std::vector<PublishedSize> published_sizes(const Family& family) {
  std::vector<PublishedSize> sizes{{"config/vocabulary_size", "vocab_size", 1},
                                   {"config/width", family.settings.width, 1},
                                   {"config/heads", family.settings.heads, 1},
                                   {"config/layers", family.settings.layers, 0},
                                   {"config/feed_forward", family.settings.feed_forward, 1},
                                   {"config/max_length", "max_position_embeddings", 3}};
  if (family.has_segments) sizes.push_back({"config/segments", "type_vocab_size", 1});
  if (family.padding_id != no_label) sizes.push_back({"config/padding_id", "pad_token_id", 0});
  if (family.relative_buckets > 0)
    sizes.push_back({"config/relative_buckets", "relative_attention_num_buckets", 32});
  if (family.embedding_width > 0) sizes.push_back({"config/embedding_width", "embedding_size", 1});
  return sizes;
}

void check_is_supported(const JsonFile& config, const Family& family) {
  if (config.flag("is_decoder", false))
    throw Error(R"({}: "is_decoder" is set, and a BERT as a decoder is not supported)", config.name);
  if (const std::string positions = config.text("position_embedding_type", "absolute");
      positions != "absolute") {
    throw Error(R"({}: the "position_embedding_type" is "{}", and only "absolute" is supported)", config.name,
                heed::detail::shown(positions));
  }
  if (const std::string activation = config.text(family.settings.activation, "gelu");
      activation != "gelu" && activation != "relu") {
    throw Error(R"({}: the activation is "{}" (in "{}"), and only "gelu" and "relu" are supported)",
                config.name, heed::detail::shown(activation), family.settings.activation);
  }
}

}  // namespace

std::string declared_class(const JsonFile& config) {
  const Json& classes = config.at("architectures");
  return classes.is_array() && !classes.empty() && classes[0].is_string() ? classes[0].get<std::string>()
                                                                          : "";
}

BertOptions published_options(const JsonFile& config) {
  const std::string declared = declared_class(config);
  const bool may_be_bert =
      declared.empty() || declared.starts_with("Bert");  // the oldest files have no "model_type"
  const Family& family =
      family_named(config.text("model_type", may_be_bert ? "bert" : declared), config.name);
  check_is_supported(config, family);

  Archive settings(config.name);
  settings.merge(describe({.segments = family.has_segments ? 2 : 0,
                           .family = std::string(family.name),
                           .padding_id = family.padding_id,
                           .relative_buckets = family.relative_buckets,
                           .embedding_width = family.embedding_width}));
  for (const auto& [ours, theirs, least] : published_sizes(family)) {
    const Index size = config.integer(theirs, settings.integer(ours));
    if (size < least || size > Index{1} << 24)
      throw Error(R"({}: "{}" is {}, but must be between {} and {})", config.name, theirs, size, least,
                  1 << 24);
    settings.set(ours, size);
  }
  if (family.padding_id != no_label) {
    if (settings.integer("config/padding_id") + 4 > settings.integer("config/max_length"))
      throw Error(R"({}: "pad_token_id" leaves no room within "max_position_embeddings")", config.name);
    settings.set("config/max_length",
                 settings.integer("config/max_length") - settings.integer("config/padding_id") - 1);
  }
  settings.set("config/activation", config.text(family.settings.activation, "gelu"));
  settings.set("config/norm_epsilon", config.real("layer_norm_eps", 1e-12));
  settings.set("config/dropout", config.real(family.settings.dropout, 0.1));
  return bert_options(settings);
}

Json published_config(const BertOptions& options) {
  const Family& family = family_named(options.family, "Bert");
  Archive settings = describe(options);
  if (options.embedding_width == 0) settings.set("config/embedding_width", options.width);
  Json config{{"model_type", family.name}};
  for (const PublishedSize& size : published_sizes(family))
    config[std::string(size.theirs)] = settings.integer(size.ours);
  config["max_position_embeddings"] = options.max_length + options.padding_id + 1;
  config[std::string(family.settings.activation)] = settings.text("config/activation");
  config["layer_norm_eps"] = settings.real("config/norm_epsilon");
  config[std::string(family.settings.dropout)] = settings.real("config/dropout");
  return config;
}

}  // namespace heed::nn::detail
