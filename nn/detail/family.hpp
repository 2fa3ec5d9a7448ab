#pragma once

#include <heed/core/detail/json_file.hpp>
#include <heed/nn/bert.hpp>
#include <map>

// A family of published models is one file, nn/families/NAME.cpp, which defines `Family families::NAME()`.
// The build finds it there.

namespace heed::nn::detail {

/// Our modules or parameters by their paths, and the published ones that lie in each, one above the other.
/// '#' stands for the number of a layer.
using WeightMapping = std::map<std::string, std::vector<std::string>>;

struct Family {
  std::string class_name;  // in `transformers`, before "Model" or "For..."
  std::string prefix;      // of the encoder's tensors, when a head lies beside them

  /// What config.json may leave out. Its `family` is the "model_type" there.
  BertOptions defaults{};
  /// Our settings (see `describe`), and the members of config.json that hold them.
  std::map<std::string, std::string> settings{};
  /// Members of config.json that Heed honours at one value only, which is also their default.
  std::map<std::string, heed::detail::Json> fixed_settings{};

  WeightMapping weights{};
  /// What takes their place under a head for whole texts.
  WeightMapping text_head{};
  Activation pooler_activation = Activation::none;  // `none` is tanh
  std::string masked_lm_decoder{};                  // it is tied to the word table, so a file may keep either
};

namespace families {
// A family may start from another.
#define HEED_FAMILY(name) Family name();
#include <heed_families.inc>
#undef HEED_FAMILY
}  // namespace families

/// Throws, naming `where` and the families that there are, if there is no such one.
const Family& family_named(std::string_view name, std::string_view where);

/// Throws if the value is a size out of the range of our setting `name`, which the message calls `shown`.
void check_setting(std::string_view where, std::string_view name, std::string_view shown,
                   const Archive::Value& value);

/// The class in `transformers` that saved a config.json, or nothing.
std::string declared_class(const heed::detail::JsonFile& config);

/// From config.json, and back. Throws, naming the file and the member, if one is damaged, out of range or not
/// supported.
BertOptions published_options(const heed::detail::JsonFile& config);
heed::detail::Json published_config(const BertOptions& options);

}  // namespace heed::nn::detail
