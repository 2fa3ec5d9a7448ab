#pragma once

#include <heed/core/detail/fields.hpp>
#include <heed/core/detail/json_file.hpp>
#include <heed/nn/bert.hpp>
#include <map>

// A family of published models is one file, nn/families/NAME.cpp, which defines `Family families::NAME()`.
// The build finds it there.

namespace heed::nn::detail {

/// Our modules or parameters by their paths, and the published ones that lie in each, one above the other.
/// '#' stands for the number of a layer.
using WeightMapping = std::map<std::string, std::vector<std::string>>;
/// By their published names, without the family's prefix.
using NamedTensors = std::map<std::string, Tensor>;

struct Family {
  std::string class_name;  // in `transformers`, before "Model" or "For..."
  std::string prefix;      // of the body's tensors, when a head lies beside them

  /// The kind of block. Its sizes, activation and rotary base come from the options.
  EncoderOptions block{.norm = Norm::after};
  void (*per_layer)(const BertOptions&, int layer, EncoderOptions&) = nullptr;

  /// What config.json may leave out. Its `family` is the "model_type" there.
  BertOptions defaults{};
  /// Our settings (see `fields_of`), and the members of config.json that hold them.
  std::map<std::string, std::string> settings{};
  /// Members of config.json that Heed honours at one value only, which is also their default.
  std::map<std::string, heed::detail::Json> fixed_settings{};
  /// Reads and checks what those two tables cannot express.
  void (*read_other_settings)(const heed::detail::JsonFile& config, BertOptions&) = nullptr;
  /// Members that an export needs beside the settings.
  std::map<std::string, heed::detail::Json> exported_settings{};

  /// The norm of the embeddings and the parts of the pooler exist only if they are listed.
  WeightMapping weights{};
  /// What takes their place under a head for whole texts.
  WeightMapping text_head{};
  /// For tensors that are published in another shape than the mapping needs: the way there and back.
  void (*unpack_weights)(NamedTensors&) = nullptr;
  void (*pack_weights)(NamedTensors&) = nullptr;

  Activation pooler_activation = Activation::none;  // `none` is tanh
  bool pooler_reads_tokens = false;                 // a tagger's head lies on the pooler too
  bool text_head_has_bias = true;
  std::string vocabulary_layer{};  // if it is tied to the word table, a file may keep either
  std::optional<Activation> masked_lm_activation{};  // if it is not that of the blocks
  std::string language_model_class = "ForCausalLM";
  /// A few of its last activations are so large that they swamp the rest in int8.
  bool has_output_outliers = false;

  bool has(const std::string& path) const { return weights.contains(path); }
};

namespace families {
// A family may start from another.
#define HEED_FAMILY(name) Family name();
#include <heed_families.inc>
#undef HEED_FAMILY
}  // namespace families

/// Throws, naming `where` and the families that there are, if there is no such one.
const Family& family_named(std::string_view name, std::string_view where);

/// The settings, by their names in a checkpoint.
heed::detail::Fields fields_of(BertOptions& options);

/// Throws if `size` is out of the range of our setting `name`, which the message calls `shown`.
void check_size(std::string_view where, std::string_view name, std::string_view shown, Index size);

/// Throws, naming the member, unless it is absent or has the value `honoured`.
void require_setting(const heed::detail::JsonFile& config, const std::string& name,
                     const heed::detail::Json& honoured);

/// The class in `transformers` that saved a config.json, or nothing.
std::string declared_class(const heed::detail::JsonFile& config);

/// From config.json, and back. Throws, naming the file and the member, if one is damaged, out of range or not
/// supported.
BertOptions published_options(const heed::detail::JsonFile& config);
heed::detail::Json published_config(BertOptions options);

}  // namespace heed::nn::detail
