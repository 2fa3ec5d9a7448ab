// RoBERTa: "A Robustly Optimized BERT Pretraining Approach" (Liu et al., 2019). Its positions count from
// the id of the padding.

#include <heed/nn/detail/family.hpp>

namespace heed::nn::detail {

Family families::roberta() {
  Family family = bert();
  family.defaults.family = "roberta";
  family.class_name = "Roberta";
  family.prefix = "roberta.";
  family.defaults.padding_id = 1;
  family.settings["padding_id"] = "pad_token_id";

  family.weights["masked_lm/transform"] = {"lm_head.dense"};
  family.weights["masked_lm/norm"] = {"lm_head.layer_norm"};
  family.weights["masked_lm/decoder"] = {"lm_head"};
  family.vocabulary_layer = "lm_head.decoder";
  family.masked_lm_activation = Activation::gelu;
  family.text_head = {{"pooler/dense", {"classifier.dense"}}, {"head", {"classifier.out_proj"}}};
  return family;
}

}  // namespace heed::nn::detail
