#include <fmt/ranges.h>

#include <heed/core/detail/printable.hpp>
#include <heed/core/error.hpp>
#include <heed/nn/detail/family.hpp>

namespace heed::nn::detail {

using heed::detail::Json;
using heed::detail::JsonFile;

const Family& family_named(std::string_view name, std::string_view where) {
  static const std::vector<Family> all{
#define HEED_FAMILY(name) families::name(),
#include <heed_families.inc>
#undef HEED_FAMILY
  };
  std::vector<std::string_view> known;
  for (const Family& family : all) {
    if (known.emplace_back(family.defaults.family) == name) return family;
  }
  throw Error(R"({}: the architecture is "{}", and only these are supported: {})", where,
              heed::detail::shown(name), fmt::join(known, ", "));
}

void check_setting(std::string_view where, std::string_view name, std::string_view shown,
                   const Archive::Value& value) {
  constexpr Index most = Index{1} << 24;
  // The least length is that of [CLS], a piece and [SEP].
  const Index least = name == "max_length"                                             ? 3
                      : name == "layers" || name == "segments" || name == "padding_id" ? 0
                                                                                       : 1;
  if (const auto* size = std::get_if<Index>(&value); size != nullptr && (*size < least || *size > most))
    throw Error("{}: {} is {}, but must be between {} and {}", where, shown, *size, least, most);
}

std::string declared_class(const JsonFile& config) {
  const Json& classes = config.at("architectures");
  return classes.is_array() && !classes.empty() && classes[0].is_string() ? classes[0].get<std::string>()
                                                                          : "";
}

BertOptions published_options(const JsonFile& config) {
  const std::string declared = declared_class(config);
  // The oldest files have no "model_type".
  const bool may_be_bert = declared.empty() || declared.starts_with("Bert");
  const Family& family =
      family_named(config.text("model_type", may_be_bert ? "bert" : declared), config.name);
  for (const auto& [name, honoured] : family.fixed_settings) {
    if (const Json& given = config.at(name); !given.is_null() && given != honoured) {
      throw Error(R"({}: "{}" is {}, and only {} is supported)", config.name, name,
                  heed::detail::shown(heed::detail::json_text(given)), honoured.dump());
    }
  }

  Archive settings(config.name);
  settings.merge(describe(family.defaults));
  for (const auto& [ours, theirs] : family.settings) {
    Archive::Value value = settings.entries().at("config/" + ours);
    if (auto* size = std::get_if<Index>(&value)) *size = config.integer(theirs, *size);
    if (auto* real = std::get_if<double>(&value)) *real = config.real(theirs, *real);
    if (auto* text = std::get_if<std::string>(&value)) *text = config.text(theirs, *text);
    check_setting(config.name, ours, fmt::format(R"("{}")", theirs), value);
    settings.set("config/" + ours, std::move(value));
  }
  if (const std::string& name = settings.text("config/activation"); name != "gelu" && name != "relu") {
    throw Error(R"({}: the activation is "{}" (in "{}"), and only "gelu" and "relu" are supported)",
                config.name, heed::detail::shown(name), family.settings.at("activation"));
  }
  BertOptions options = bert_options(settings);
  // The published count includes the rows up to that of the padding.
  options.max_length -= options.padding_id + 1;
  if (options.max_length < 3)
    throw Error(R"({}: "pad_token_id" leaves no room within "max_position_embeddings")", config.name);
  return options;
}

Json published_config(const BertOptions& options) {
  BertOptions published = options;
  published.max_length += options.padding_id + 1;
  if (options.embedding_width == 0) published.embedding_width = options.width;
  const Archive settings = describe(published).group("config");

  Json config{{"model_type", options.family}};
  for (const auto& [ours, theirs] : family_named(options.family, "Bert").settings) {
    const Archive::Value& value = settings.entries().at(ours);
    if (const auto* size = std::get_if<Index>(&value)) config[theirs] = *size;
    if (const auto* real = std::get_if<double>(&value)) config[theirs] = *real;
    if (const auto* text = std::get_if<std::string>(&value)) config[theirs] = *text;
  }
  return config;
}

}  // namespace heed::nn::detail
