#pragma once

#include <array>
#include <heed/autograd/ops.hpp>
#include <string_view>

// The published encoders are all one network, a Bert. They differ in a few details, and in what they call
// things.
namespace heed::nn::detail {

/// The tensors of a layer, in a folder's weights.
struct LayerNames {
  std::string_view layer = "encoder.layer.";
  std::array<std::string_view, 3> qkv{"attention.self.query", "attention.self.key", "attention.self.value"};
  std::string_view output = "attention.output.dense";
  std::string_view attention_norm = "attention.output.LayerNorm";
  std::string_view expand = "intermediate.dense";
  std::string_view contract = "output.dense";
  std::string_view feed_forward_norm = "output.LayerNorm";
};

/// The members of config.json.
struct SettingNames {
  std::string_view width = "hidden_size";
  std::string_view heads = "num_attention_heads";
  std::string_view layers = "num_hidden_layers";
  std::string_view feed_forward = "intermediate_size";
  std::string_view activation = "hidden_act";
  std::string_view dropout = "hidden_dropout_prob";
};

struct MaskedLmNames {
  std::string_view transform = "lm_head.dense";
  std::string_view norm = "lm_head.layer_norm";
  std::string_view bias = "lm_head.bias";
  std::string_view decoder = "lm_head.decoder";  // tied to the word table, so a file may leave it out
};

/// What a classifier puts between the first token's vector and its labels.
struct TextHeadNames {
  std::string_view pooler = "classifier.dense";
  std::string_view head = "classifier.out_proj";
  Activation activation = Activation::none;  // `none` is tanh
};

struct Family {
  std::string_view name;        // its "model_type"
  std::string_view class_name;  // in `transformers`, before "Model" or "For..."
  std::string_view prefix;      // of the encoder's tensors, when a head lies beside them
  bool has_segments = true;
  Id padding_id = no_label;  // this and the next: see BertOptions
  int relative_buckets = 0;
  Index embedding_width = 0;  // if it has a setting for that: the default
  TextHeadNames text_head{};
  MaskedLmNames masked_lm{};
  LayerNames layer{};
  SettingNames settings{};
};

inline constexpr std::array<Family, 6> families{{
    {.name = "bert",
     .class_name = "Bert",
     .prefix = "bert.",
     .text_head = {"pooler.dense", "classifier"},
     .masked_lm = {"cls.predictions.transform.dense", "cls.predictions.transform.LayerNorm",
                   "cls.predictions.bias", "cls.predictions.decoder"}},
    {.name = "distilbert",
     .class_name = "DistilBert",
     .prefix = "distilbert.",
     .has_segments = false,
     .text_head = {"pre_classifier", "classifier", Activation::relu},
     .masked_lm = {"vocab_transform", "vocab_layer_norm", "vocab_projector.bias", "vocab_projector"},
     .layer = {"transformer.layer.",
               {"attention.q_lin", "attention.k_lin", "attention.v_lin"},
               "attention.out_lin",
               "sa_layer_norm",
               "ffn.lin1",
               "ffn.lin2",
               "output_layer_norm"},
     .settings = {"dim", "n_heads", "n_layers", "hidden_dim", "activation", "dropout"}},
    {.name = "roberta", .class_name = "Roberta", .prefix = "roberta.", .padding_id = 1},
    {.name = "xlm-roberta", .class_name = "XLMRoberta", .prefix = "roberta.", .padding_id = 1},
    {.name = "mpnet",
     .class_name = "MPNet",
     .prefix = "mpnet.",
     .has_segments = false,
     .padding_id = 1,
     .relative_buckets = 32,
     .layer = {.qkv = {"attention.attn.q", "attention.attn.k", "attention.attn.v"},
               .output = "attention.attn.o",
               .attention_norm = "attention.LayerNorm"}},
    {.name = "electra",
     .class_name = "Electra",
     .prefix = "electra.",
     .embedding_width = 128,
     .text_head = {.activation = Activation::gelu},
     .masked_lm = {"generator_predictions.dense", "generator_predictions.LayerNorm", "generator_lm_head.bias",
                   "generator_lm_head"}},
}};

/// Throws, naming `where` and the families that there are, if there is no such one.
const Family& family_named(std::string_view name, std::string_view where);

}  // namespace heed::nn::detail
