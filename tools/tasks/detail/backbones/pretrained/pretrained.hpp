#pragma once

#include <heed/tasks/detail/backbones/backbone.hpp>

// The backbone that comes trained: a BERT (Devlin et al., 2019), with the arithmetic of Hugging Face's
// classes for tokens and for sequences.

namespace heed::tasks::detail {

/// What Heed adds to the settings of a published encoder.
struct PretrainedConfig {
  bool lazy_words = false;   // the word table is half of a small BERT, and a step reads a few hundred rows
  std::string pooling{};     // of a sentence encoder; empty if texts go through the pooler
  bool unit_length = false;  // of the pooled vectors
  int frozen_layers = -1;    // 0 freezes the embeddings alone
  int hints = 0;

  Fields fields() {
    constexpr auto omitted = ConfigField::omitted;
    return {{"lazy_words", &lazy_words},
            {"pooling", &pooling, omitted},
            {"unit_length", &unit_length, omitted},
            {"frozen_layers", &frozen_layers, omitted, -1},
            {"hints", &hints, omitted}};
  }
};

std::unique_ptr<const Backbone> make_pretrained_backbone(const Archive& description, Parameters& parameters,
                                                         Level level);

/// Whether it was trained to give one vector for a text, and has no head that reads another.
bool is_sentence_encoder(const Archive& checkpoint);

}  // namespace heed::tasks::detail
