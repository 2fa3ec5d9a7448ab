// DistilBERT: "a distilled version of BERT" (Sanh et al., 2019). It has no segments.

#include <heed/nn/detail/family.hpp>

namespace heed::nn::detail {

Family families::distilbert() {
  Family family = bert();
  family.defaults.family = "distilbert";
  family.class_name = "DistilBert";
  family.prefix = "distilbert.";
  family.defaults.segments = 0;
  family.settings.erase("segments");
  family.settings.erase("norm_epsilon");  // `transformers` keeps to the default, whatever config.json says
  family.settings["width"] = "dim";
  family.settings["heads"] = "n_heads";
  family.settings["layers"] = "n_layers";
  family.settings["feed_forward"] = "hidden_dim";
  family.settings["activation"] = "activation";
  family.settings["dropout"] = "dropout";

  family.weights["bert/encoder/layers/#/attention/qkv"] = {"transformer.layer.#.attention.q_lin",
                                                           "transformer.layer.#.attention.k_lin",
                                                           "transformer.layer.#.attention.v_lin"};
  family.weights["bert/encoder/layers/#/attention/output"] = {"transformer.layer.#.attention.out_lin"};
  family.weights["bert/encoder/layers/#/attention_norm"] = {"transformer.layer.#.sa_layer_norm"};
  family.weights["bert/encoder/layers/#/feed_forward/expand"] = {"transformer.layer.#.ffn.lin1"};
  family.weights["bert/encoder/layers/#/feed_forward/contract"] = {"transformer.layer.#.ffn.lin2"};
  family.weights["bert/encoder/layers/#/feed_forward_norm"] = {"transformer.layer.#.output_layer_norm"};
  family.weights["masked_lm/transform"] = {"vocab_transform"};
  family.weights["masked_lm/norm"] = {"vocab_layer_norm"};
  family.weights["masked_lm/decoder"] = {"vocab_projector"};
  family.vocabulary_layer = "vocab_projector";
  family.text_head["pooler/dense"] = {"pre_classifier"};
  family.pooler_activation = Activation::relu;
  return family;
}

}  // namespace heed::nn::detail
