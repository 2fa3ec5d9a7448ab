#pragma once

#include <heed/core/archive.hpp>
#include <string>

// A BERT, or a model of another family, in a Hugging Face folder, as a checkpoint and back:
//
//   const Archive published = nn::read_bert(folder);
//   Parameters parameters;
//   const nn::Bert bert(parameters.root() / "bert", nn::bert_options(published));
//   load(published, parameters, {.only = {"bert"}});
//
// Under "parameters" lie "bert" (a Bert) and, where the folder has them, "pooler" (a BertPooler), "masked_lm"
// (a MaskedLmHead), "lm_head" (see CausalLm) and "head" (a Linear, with its "vocabulary/labels"). The "task"
// is one of:
//
//   tagger      head(bert)            classifier   head(pooler(bert))
//   regressor   as a classifier       multi-label  as a classifier
//   masked-lm   masked_lm(bert)       language-model   lm_head(bert)
//   encoder     no head, or none of these
namespace heed::nn {

/// Reads config.json, and model.safetensors or its shards. Throws one line, naming the file, if one is
/// missing or damaged, the family is unknown, or the weights do not fit the settings.
Archive read_bert(const std::string& folder);

/// Writes those two files, for `transformers` to load, and creates the folder if need be. Any other task
/// counts as "encoder". Throws if the checkpoint holds no BERT, or lacks a part that its task needs.
void write_bert(const std::string& folder, const Archive& checkpoint);

}  // namespace heed::nn
