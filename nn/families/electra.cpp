// ELECTRA: "Pre-training Text Encoders as Discriminators Rather Than Generators" (Clark et al., 2020). Its
// embeddings may be narrower than its layers.

#include <heed/nn/detail/family.hpp>

namespace heed::nn::detail {

Family families::electra() {
  Family family = bert();
  family.defaults.family = "electra";
  family.class_name = "Electra";
  family.prefix = "electra.";
  family.defaults.embedding_width = 128;
  family.settings["embedding_width"] = "embedding_size";

  family.weights["bert/embeddings/projection"] = {"embeddings_project"};
  family.weights["masked_lm/transform"] = {"generator_predictions.dense"};
  family.weights["masked_lm/norm"] = {"generator_predictions.LayerNorm"};
  family.weights["masked_lm/decoder"] = {"generator_lm_head"};
  family.vocabulary_layer = "generator_lm_head";
  family.masked_lm_activation = Activation::gelu;
  family.text_head = {{"pooler/dense", {"classifier.dense"}}, {"head", {"classifier.out_proj"}}};
  family.pooler_activation = Activation::gelu;
  return family;
}

}  // namespace heed::nn::detail
