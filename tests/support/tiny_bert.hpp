#pragma once

#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <heed/core/random.hpp>
#include <heed/core/safetensors.hpp>
#include <string>
#include <vector>

namespace heed::test {

/// A BERT with random weights, as `transformers` would save it.
struct TinyBert {
  /// Or BertForMaskedLM, BertForTokenClassification, BertForSequenceClassification.
  std::string architecture = "BertModel";
  std::vector<std::string> labels{};
  /// Pieces beside the special ones and the printable ASCII characters, which start or continue a word.
  std::vector<std::string> words{};
  Index width = 16;
  Index heads = 2;
  Index layers = 2;
  Index feed_forward = 24;
  Index max_length = 32;
  float deviation = 0.2F;  // of the weights

  std::vector<std::string> pieces() const {
    std::vector<std::string> all{"[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"};
    for (char c = '!'; c <= '~'; ++c) {
      if (c < 'A' || c > 'Z') all.insert(all.end(), {std::string(1, c), std::string("##") + c});
    }
    all.insert(all.end(), words.begin(), words.end());
    return all;
  }

  Safetensors weights() const {
    Safetensors file;
    Random random(7);
    const auto module = [&](const std::string& name, const Shape& shape) {
      const bool is_norm = shape.rank() == 1;
      file.tensors[name + ".weight"] =
          is_norm ? random.uniform(shape, 0.8F, 1.2F) : random.normal(shape, deviation);
      if (!name.ends_with("_embeddings")) file.tensors[name + ".bias"] = random.normal({shape[0]}, deviation);
    };
    const Index vocabulary = std::ssize(pieces());
    const std::string bert = architecture == "BertModel" ? "" : "bert.";
    module(bert + "embeddings.word_embeddings", {vocabulary, width});
    module(bert + "embeddings.position_embeddings", {max_length, width});
    module(bert + "embeddings.token_type_embeddings", {2, width});
    module(bert + "embeddings.LayerNorm", {width});
    for (Index i = 0; i < layers; ++i) {
      const std::string layer = fmt::format("{}encoder.layer.{}.", bert, i);
      for (const char* part : {"self.query", "self.key", "self.value", "output.dense"}) {
        module(layer + "attention." + part, {width, width});
      }
      module(layer + "attention.output.LayerNorm", {width});
      module(layer + "intermediate.dense", {feed_forward, width});
      module(layer + "output.dense", {width, feed_forward});
      module(layer + "output.LayerNorm", {width});
    }
    if (architecture == "BertModel" || architecture == "BertForSequenceClassification") {
      module(bert + "pooler.dense", {width, width});
    }
    if (architecture == "BertForMaskedLM") {
      module("cls.predictions.transform.dense", {width, width});
      module("cls.predictions.transform.LayerNorm", {width});
      file.tensors["cls.predictions.bias"] = random.normal({vocabulary}, deviation);
    }
    if (!labels.empty()) module("classifier", {std::ssize(labels), width});
    return file;
  }

  std::string config() const {
    std::string names;
    for (std::size_t i = 0; i < labels.size(); ++i)
      names += fmt::format(R"({}"{}": "{}")", i > 0 ? "," : "", i, labels[i]);
    return fmt::format(
        R"({{"model_type": "bert", "architectures": ["{}"], "vocab_size": {}, "hidden_size": {},
                           "num_attention_heads": {}, "num_hidden_layers": {}, "intermediate_size": {},
                           "max_position_embeddings": {}, "hidden_act": "gelu", "id2label": {{{}}}}})",
        architecture, pieces().size(), width, heads, layers, feed_forward, max_length, names);
  }

  /// Returns `folder`.
  std::string write(const std::string& folder) const {
    std::filesystem::create_directories(folder);
    write_safetensors(folder + "/model.safetensors", weights());
    std::ofstream(folder + "/config.json") << config();
    std::ofstream(folder + "/tokenizer_config.json") << R"({"do_lower_case": true})";
    std::ofstream vocabulary(folder + "/vocab.txt");
    for (const std::string& piece : pieces()) vocabulary << piece << '\n';
    return folder;
  }
};

}  // namespace heed::test
