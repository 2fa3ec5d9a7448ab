// MPNet: "Masked and Permuted Pre-training for Language Understanding" (Song et al., 2020). All layers share
// one bias on their attention scores, by buckets of distance.

#include <heed/nn/detail/family.hpp>

namespace heed::nn::detail {

Family families::mpnet() {
  Family family = roberta();
  family.defaults.family = "mpnet";
  family.class_name = "MPNet";
  family.prefix = "mpnet.";
  family.defaults.segments = 0;
  family.settings.erase("segments");
  family.settings.erase("padding_id");  // `transformers` keeps to 1, whatever config.json says
  family.defaults.relative_buckets = 32;
  family.settings["relative_buckets"] = "relative_attention_num_buckets";

  family.weights["bert/encoder/relative_bias"] = {"encoder.relative_attention_bias.weight"};
  family.weights["bert/encoder/layers/#/attention/qkv"] = {"encoder.layer.#.attention.attn.q",
                                                           "encoder.layer.#.attention.attn.k",
                                                           "encoder.layer.#.attention.attn.v"};
  family.weights["bert/encoder/layers/#/attention/output"] = {"encoder.layer.#.attention.attn.o"};
  family.weights["bert/encoder/layers/#/attention_norm"] = {"encoder.layer.#.attention.LayerNorm"};
  return family;
}

}  // namespace heed::nn::detail
