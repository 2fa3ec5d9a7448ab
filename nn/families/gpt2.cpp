// GPT-2: "Language Models are Unsupervised Multitask Learners" (Radford et al., 2019). It is a decoder that
// normalises first, with learned positions.

#include <heed/nn/detail/family.hpp>

namespace heed::nn::detail {
namespace {

void widen_by_four(const heed::detail::JsonFile& config, BertOptions& options) {
  if (config.at("n_inner").is_null()) options.feed_forward = 4 * options.width;
}

/// The matrices of its blocks are published as `[in, out]`.
void transpose_blocks(NamedTensors& tensors) {
  for (auto& [name, tensor] : tensors) {
    if (name.starts_with("h.") && tensor.rank() == 2) tensor = transpose(tensor);
  }
}

}  // namespace

Family families::gpt2() {
  return {.class_name = "GPT2",
          .prefix = "transformer.",
          .block = {.norm = Norm::before, .causal = true},
          .defaults = {.vocabulary_size = 50'257,
                       .max_length = 1024,
                       .segments = 0,
                       .activation = Activation::gelu_tanh,
                       .norm_epsilon = 1e-5F,
                       .family = "gpt2",
                       .text_pooling = "last",
                       .end_ids = {50'256}},
          .settings = {{"vocabulary_size", "vocab_size"},
                       {"width", "n_embd"},
                       {"heads", "n_head"},
                       {"layers", "n_layer"},
                       {"feed_forward", "n_inner"},
                       {"max_length", "n_positions"},
                       {"activation", "activation_function"},
                       {"norm_epsilon", "layer_norm_epsilon"},
                       {"dropout", "resid_pdrop"},
                       {"tied", "tie_word_embeddings"},
                       {"end_ids", "eos_token_id"}},
          .fixed_settings = {{"scale_attn_weights", true},
                             {"scale_attn_by_inverse_layer_idx", false},
                             {"add_cross_attention", false}},
          .read_other_settings = widen_by_four,
          .weights = {{"bert/embeddings/words", {"wte"}},
                      {"bert/embeddings/positions", {"wpe"}},
                      {"bert/encoder/layers/#/attention_norm", {"h.#.ln_1"}},
                      {"bert/encoder/layers/#/attention/qkv", {"h.#.attn.c_attn"}},
                      {"bert/encoder/layers/#/attention/output", {"h.#.attn.c_proj"}},
                      {"bert/encoder/layers/#/feed_forward_norm", {"h.#.ln_2"}},
                      {"bert/encoder/layers/#/feed_forward/expand", {"h.#.mlp.c_fc"}},
                      {"bert/encoder/layers/#/feed_forward/contract", {"h.#.mlp.c_proj"}},
                      {"bert/encoder/final_norm", {"ln_f"}},
                      {"head", {"classifier"}}},
          .text_head = {{"head", {"score"}}},
          .unpack_weights = transpose_blocks,
          .pack_weights = transpose_blocks,
          .text_head_has_bias = false,
          .vocabulary_layer = "lm_head",
          .language_model_class = "LMHeadModel",
          .has_output_outliers = true};
}

}  // namespace heed::nn::detail
