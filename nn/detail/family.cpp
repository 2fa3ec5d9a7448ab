#include <fmt/ranges.h>

#include <array>
#include <heed/core/detail/printable.hpp>
#include <heed/core/error.hpp>
#include <heed/nn/detail/family.hpp>

namespace heed::nn::detail {

using heed::detail::Json;
using heed::detail::JsonFile;

namespace {

/// What `transformers` calls each activation, and what we do. An export gives the first name that fits.
constexpr std::array<std::pair<std::string_view, std::string_view>, 7> published_activations{{
    {"gelu", "gelu"},
    {"relu", "relu"},
    {"silu", "silu"},
    {"swish", "silu"},
    {"gelu_new", "gelu_tanh"},
    {"gelu_pytorch_tanh", "gelu_tanh"},
    {"gelu_fast", "gelu_tanh"},
}};

std::string published_name(const heed::detail::TextField& activation) {
  const auto our_name = &decltype(published_activations)::value_type::second;
  return std::string(std::ranges::find(published_activations, activation.write(), our_name)->first);
}

/// Sets one of our settings from the member `theirs` of config.json, if it is there.
struct SettingReader {
  const JsonFile& config;
  std::string_view ours;
  const std::string& theirs;

  void operator()(bool* flag) const { *flag = config.flag(theirs, *flag); }
  void operator()(std::string* text) const { *text = config.text(theirs, *text); }
  template <std::floating_point Real>
  void operator()(Real* real) const {
    *real = static_cast<Real>(config.real(theirs, *real));
  }
  template <std::integral Size>
  void operator()(Size* size) const {
    if (config.at(theirs).is_null()) return;
    check_size(config.name, ours, fmt::format(R"("{}")", theirs), config.integer(theirs, 0));
    *size = static_cast<Size>(config.integer(theirs, 0));
  }
  /// A list of one may be given as that number.
  template <class Number>
  void operator()(std::vector<Number>* list) const {
    if (!config.at(theirs).is_null()) list->clear();
    for (const Json& entry : config.at(theirs)) {
      if (!entry.is_number_unsigned())
        throw Error(R"({}: "{}" is not an id or a list of ids)", config.name, theirs);
      list->push_back(entry.get<Number>());
    }
  }
  void operator()(const heed::detail::TextField& activation) const {
    const std::string name = config.text(theirs, published_name(activation));
    std::vector<std::string_view> known;
    for (const auto& [published, own] : published_activations) {
      if (known.emplace_back(published) == name) return activation.read(std::string(own));
    }
    throw Error(R"({}: the activation is "{}" (in "{}"), and only these are supported: {})", config.name,
                heed::detail::shown(name), theirs, fmt::join(known, ", "));
  }
};

struct SettingWriter {
  Json operator()(const auto* member) const { return *member; }
  Json operator()(const float* real) const { return heed::detail::as_written(*real); }
  Json operator()(const std::vector<Index>* list) const {
    return list->size() == 1 ? Json(list->front()) : Json(*list);
  }
  Json operator()(const heed::detail::TextField& activation) const { return published_name(activation); }
};

}  // namespace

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

void check_size(std::string_view where, std::string_view name, std::string_view shown, Index size) {
  constexpr Index most = Index{1} << 24;
  // The least length is that of [CLS], a piece and [SEP].
  const Index least = name == "max_length"                                                               ? 3
                      : name == "layers" || name == "segments" || name == "padding_id" || name == "tied" ? 0
                                                                                                         : 1;
  if (size < least || size > most)
    throw Error("{}: {} is {}, but must be between {} and {}", where, shown, size, least, most);
}

void require_setting(const JsonFile& config, const std::string& name, const Json& honoured) {
  if (const Json& given = config.at(name); !given.is_null() && given != honoured) {
    throw Error(R"({}: "{}" is {}, and only {} is supported)", config.name, name,
                heed::detail::shown(heed::detail::json_text(given)), honoured.dump());
  }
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
  for (const auto& [name, honoured] : family.fixed_settings) require_setting(config, name, honoured);

  BertOptions options = family.defaults;
  for (const heed::detail::ConfigField& field : fields_of(options)) {
    if (const auto found = family.settings.find(field.name); found != family.settings.end())
      std::visit(SettingReader{config, field.name, found->second}, field.member);
  }
  if (family.read_other_settings != nullptr) family.read_other_settings(config, options);
  Archive settings(config.name);
  settings.merge(describe(options));
  options = bert_options(settings);  // which checks them
  // The published count includes the rows up to that of the padding.
  options.max_length -= options.padding_id + 1;
  if (options.max_length < 3)
    throw Error(R"({}: "pad_token_id" leaves no room within "max_position_embeddings")", config.name);
  return options;
}

Json published_config(BertOptions options) {
  options.max_length += options.padding_id + 1;
  if (options.embedding_width == 0) options.embedding_width = options.width;
  if (options.key_heads == 0) options.key_heads = options.heads;
  const Family& family = family_named(options.family, "Bert");
  Json config = family.exported_settings;
  config["model_type"] = options.family;
  for (const heed::detail::ConfigField& field : fields_of(options)) {
    if (const auto found = family.settings.find(field.name); found != family.settings.end())
      config[found->second] = std::visit(SettingWriter(), field.member);
  }
  return config;
}

}  // namespace heed::nn::detail
