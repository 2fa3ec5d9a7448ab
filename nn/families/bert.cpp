// BERT: "Pre-training of Deep Bidirectional Transformers for Language Understanding" (Devlin et al., 2019).

#include <heed/nn/detail/family.hpp>

namespace heed::nn::detail {

Family families::bert() {
  return {
      .class_name = "Bert",
      .prefix = "bert.",
      .settings = {{"vocabulary_size", "vocab_size"},
                   {"width", "hidden_size"},
                   {"heads", "num_attention_heads"},
                   {"layers", "num_hidden_layers"},
                   {"feed_forward", "intermediate_size"},
                   {"max_length", "max_position_embeddings"},
                   {"segments", "type_vocab_size"},
                   {"activation", "hidden_act"},
                   {"norm_epsilon", "layer_norm_eps"},
                   {"dropout", "hidden_dropout_prob"},
                   {"tied", "tie_word_embeddings"}},
      .fixed_settings = {{"is_decoder", false}, {"position_embedding_type", "absolute"}},
      .weights = {{"bert/embeddings/words", {"embeddings.word_embeddings"}},
                  {"bert/embeddings/positions", {"embeddings.position_embeddings"}},
                  {"bert/embeddings/segments", {"embeddings.token_type_embeddings"}},
                  {"bert/embeddings/norm", {"embeddings.LayerNorm"}},
                  {"bert/encoder/layers/#/attention/qkv",
                   {"encoder.layer.#.attention.self.query", "encoder.layer.#.attention.self.key",
                    "encoder.layer.#.attention.self.value"}},
                  {"bert/encoder/layers/#/attention/output", {"encoder.layer.#.attention.output.dense"}},
                  {"bert/encoder/layers/#/attention_norm", {"encoder.layer.#.attention.output.LayerNorm"}},
                  {"bert/encoder/layers/#/feed_forward/expand", {"encoder.layer.#.intermediate.dense"}},
                  {"bert/encoder/layers/#/feed_forward/contract", {"encoder.layer.#.output.dense"}},
                  {"bert/encoder/layers/#/feed_forward_norm", {"encoder.layer.#.output.LayerNorm"}},
                  {"pooler/dense", {"pooler.dense"}},
                  {"head", {"classifier"}},
                  {"masked_lm/transform", {"cls.predictions.transform.dense"}},
                  {"masked_lm/norm", {"cls.predictions.transform.LayerNorm"}},
                  {"masked_lm/decoder", {"cls.predictions"}}},
      .vocabulary_layer = "cls.predictions.decoder"};
}

}  // namespace heed::nn::detail
