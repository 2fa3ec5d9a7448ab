// ModernBERT: "Smarter, Better, Faster, Longer" (Warner et al., 2024); also Ettin, mmBERT and gte-modernbert.
// It normalises first, has rotary positions, GeGLU and no biases, and two layers of three see only a window.

#include <heed/core/error.hpp>
#include <heed/nn/detail/family.hpp>

namespace heed::nn::detail {
namespace {

void alternate_attention(const BertOptions& options, int layer, EncoderOptions& block) {
  block.attention_norm = layer > 0;  // the embeddings have just been normalised
  if (options.global_every == 0 || layer % options.global_every == 0) return;
  block.window = options.local_span / 2;
  block.rotary_base = options.local_rotary_base;
}

/// Version 5 of `transformers` lists the kind of each layer, and the rotary base of each kind.
void read_layer_types(const heed::detail::JsonFile& config, BertOptions& options) {
  if (config.root.contains("local_rope_theta") && config.at("local_rope_theta").is_null())
    options.local_rotary_base = options.rotary_base;
  for (const auto& [kind, base] :
       {std::pair("full", &options.rotary_base), {"sliding", &options.local_rotary_base}}) {
    const std::string group = fmt::format("rope_parameters/{}_attention/", kind);
    require_setting(config, group + "rope_type", "default");
    *base = static_cast<float>(config.real(group + "rope_theta", *base));
  }
  if (options.local_span < 2) throw Error(R"({}: "local_attention" must be at least 2)", config.name);

  const heed::detail::Json& kinds = config.at("layer_types");
  if (kinds.is_null()) return;
  if (!kinds.is_array() || std::ssize(kinds) != options.layers)
    throw Error(R"({}: "layer_types" does not list the {} layers)", config.name, options.layers);
  options.global_every = 1;
  while (options.global_every < options.layers && kinds[options.global_every] != "full_attention")
    ++options.global_every;
  for (int i = 0; i < options.layers; ++i) {
    if (kinds[i] != (i % options.global_every == 0 ? "full_attention" : "sliding_attention"))
      throw Error(R"({}: only "layer_types" with full attention at even steps from the first are supported)",
                  config.name);
  }
}

// The two input layers of the feed-forward network are published as one, the gate above the other.

void split_gates(NamedTensors& tensors) {
  for (const auto& [name, both] : std::exchange(tensors, {})) {
    if (!name.ends_with(".Wi.weight") || both.rank() != 2) {
      tensors[name] = both;
      continue;
    }
    const std::string module = name.substr(0, name.rfind('.'));
    tensors[module + "[gate].weight"] = slice(both, 0, 0, both.shape()[0] / 2);
    tensors[module + "[input].weight"] = slice(both, 0, both.shape()[0] / 2, both.shape()[0]);
  }
}

void join_gates(NamedTensors& tensors) {
  // In the order of the names, the gate comes first.
  for (const auto& [name, half] : std::exchange(tensors, {})) {
    const std::size_t bracket = name.find('[');
    Tensor& both = tensors[bracket == std::string::npos ? name : name.substr(0, bracket) + ".weight"];
    both = both.defined() ? concatenate({both, half}, 0) : half;
  }
}

}  // namespace

Family families::modernbert() {
  return {.class_name = "ModernBert",
          .prefix = "model.",
          .block = {.norm = Norm::before, .rotary = true, .gated = true, .bias = false},
          .per_layer = alternate_attention,
          .defaults = {.vocabulary_size = 50'368,
                       .layers = 22,
                       .feed_forward = 1152,
                       .max_length = 8192,
                       .segments = 0,
                       .norm_epsilon = 1e-5F,
                       .dropout = 0,
                       .family = "modernbert",
                       .rotary_base = 160'000,
                       .global_every = 3,
                       .local_span = 128,
                       .local_rotary_base = 10'000,
                       .text_pooling = "cls"},
          .settings = {{"vocabulary_size", "vocab_size"},
                       {"width", "hidden_size"},
                       {"heads", "num_attention_heads"},
                       {"layers", "num_hidden_layers"},
                       {"feed_forward", "intermediate_size"},
                       {"max_length", "max_position_embeddings"},
                       {"activation", "hidden_activation"},
                       {"norm_epsilon", "norm_eps"},
                       {"dropout", "mlp_dropout"},
                       {"tied", "tie_word_embeddings"},
                       {"rotary_base", "global_rope_theta"},
                       {"global_every", "global_attn_every_n_layers"},
                       {"local_span", "local_attention"},
                       {"local_rotary_base", "local_rope_theta"},
                       {"text_pooling", "classifier_pooling"}},
          .fixed_settings = {{"attention_bias", false},
                             {"mlp_bias", false},
                             {"norm_bias", false},
                             {"classifier_bias", false},
                             {"decoder_bias", true},
                             {"classifier_activation", "gelu"},
                             {"is_causal", false},
                             {"rope_scaling", nullptr}},
          .read_other_settings = read_layer_types,
          // Its default is an id of one vocabulary.
          .exported_settings = {{"pad_token_id", nullptr}},
          .weights = {{"bert/embeddings/words", {"embeddings.tok_embeddings"}},
                      {"bert/embeddings/norm", {"embeddings.norm"}},
                      {"bert/encoder/layers/#/attention_norm", {"layers.#.attn_norm"}},
                      {"bert/encoder/layers/#/attention/qkv", {"layers.#.attn.Wqkv"}},
                      {"bert/encoder/layers/#/attention/output", {"layers.#.attn.Wo"}},
                      {"bert/encoder/layers/#/feed_forward_norm", {"layers.#.mlp_norm"}},
                      {"bert/encoder/layers/#/feed_forward/gate", {"layers.#.mlp.Wi[gate]"}},
                      {"bert/encoder/layers/#/feed_forward/expand", {"layers.#.mlp.Wi[input]"}},
                      {"bert/encoder/layers/#/feed_forward/contract", {"layers.#.mlp.Wo"}},
                      {"bert/encoder/final_norm", {"final_norm"}},
                      {"pooler/dense", {"head.dense"}},
                      {"pooler/norm", {"head.norm"}},
                      {"head", {"classifier"}},
                      {"masked_lm/transform", {"head.dense"}},
                      {"masked_lm/norm", {"head.norm"}},
                      {"masked_lm/decoder", {"decoder"}}},
          .unpack_weights = split_gates,
          .pack_weights = join_gates,
          .pooler_activation = Activation::gelu,
          .pooler_reads_tokens = true,
          .vocabulary_layer = "decoder",
          .masked_lm_activation = Activation::gelu};
}

}  // namespace heed::nn::detail
