// XLM-R: "Unsupervised Cross-lingual Representation Learning at Scale" (Conneau et al., 2020). The network
// is RoBERTa's.

#include <heed/nn/detail/family.hpp>

namespace heed::nn::detail {

Family families::xlm_roberta() {
  Family family = roberta();
  family.defaults.family = "xlm-roberta";
  family.class_name = "XLMRoberta";
  return family;
}

}  // namespace heed::nn::detail
