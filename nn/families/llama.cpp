// Llama: "Open and Efficient Foundation Language Models" (Touvron et al., 2023); also SmolLM2 and TinyLlama.
// It is a decoder with RMS norm, rotary positions, SwiGLU, grouped keys and no biases.

#include <heed/nn/detail/family.hpp>

namespace heed::nn::detail {
namespace {

void read_rotary_heads(const heed::detail::JsonFile& config, BertOptions& options) {
  require_setting(config, "head_dim", options.width / options.heads);
  // Version 5 of `transformers` has moved the base.
  options.rotary_base = static_cast<float>(config.real("rope_parameters/rope_theta", options.rotary_base));
}

}  // namespace

Family families::llama() {
  return {
      .class_name = "Llama",
      .prefix = "model.",
      .block = {.norm = Norm::before,
                .causal = true,
                .rotary = true,
                .gated = true,
                .rms_norm = true,
                .bias = false},
      .defaults = {.vocabulary_size = 32'000,
                   .width = 4096,
                   .heads = 32,
                   .layers = 32,
                   .feed_forward = 11'008,
                   .max_length = 2048,
                   .segments = 0,
                   .activation = Activation::silu,
                   .norm_epsilon = 1e-6F,
                   .dropout = 0,
                   .family = "llama",
                   .tied = false,
                   .rotary_base = 10'000,
                   .text_pooling = "last",
                   .end_ids = {2}},
      .settings = {{"vocabulary_size", "vocab_size"},
                   {"width", "hidden_size"},
                   {"heads", "num_attention_heads"},
                   {"key_heads", "num_key_value_heads"},
                   {"layers", "num_hidden_layers"},
                   {"feed_forward", "intermediate_size"},
                   {"max_length", "max_position_embeddings"},
                   {"activation", "hidden_act"},
                   {"norm_epsilon", "rms_norm_eps"},
                   {"tied", "tie_word_embeddings"},
                   {"rotary_base", "rope_theta"},
                   {"end_ids", "eos_token_id"}},
      .fixed_settings = {{"attention_bias", false},
                         {"mlp_bias", false},
                         {"token_classification_bias", true},
                         {"partial_rotary_factor", 1},
                         {"rope_interleaved", false},
                         {"rope_scaling", nullptr},
                         {"rope_parameters/rope_type", "default"},
                         {"rope_parameters/partial_rotary_factor", 1}},
      .read_other_settings = read_rotary_heads,
      .weights = {{"bert/embeddings/words", {"embed_tokens"}},
                  {"bert/encoder/layers/#/attention_norm", {"layers.#.input_layernorm"}},
                  {"bert/encoder/layers/#/attention/qkv",
                   {"layers.#.self_attn.q_proj", "layers.#.self_attn.k_proj", "layers.#.self_attn.v_proj"}},
                  {"bert/encoder/layers/#/attention/output", {"layers.#.self_attn.o_proj"}},
                  {"bert/encoder/layers/#/feed_forward_norm", {"layers.#.post_attention_layernorm"}},
                  {"bert/encoder/layers/#/feed_forward/gate", {"layers.#.mlp.gate_proj"}},
                  {"bert/encoder/layers/#/feed_forward/expand", {"layers.#.mlp.up_proj"}},
                  {"bert/encoder/layers/#/feed_forward/contract", {"layers.#.mlp.down_proj"}},
                  {"bert/encoder/final_norm", {"norm"}},
                  {"head", {"score"}}},
      .text_head = {{"head", {"score"}}},
      .text_head_has_bias = false,
      .vocabulary_layer = "lm_head"};
}

}  // namespace heed::nn::detail
