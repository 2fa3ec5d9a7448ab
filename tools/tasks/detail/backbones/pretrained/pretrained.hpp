#pragma once

#include <heed/datasets/pretrained_tokenizer.hpp>
#include <heed/nn/detail/family.hpp>
#include <heed/tasks/detail/backbones/backbone.hpp>
#include <heed/tasks/detail/settings.hpp>
#include <heed/tasks/report.hpp>

// The pre-trained backbone: an nn::Bert of any family, which computes what Hugging Face's classes for tokens
// and for sequences do.

namespace heed::tasks::detail {

/// Whether a checkpoint, as from read_model, holds a BERT.
bool holds_bert(const Archive& checkpoint);

/// A BERT's architecture and tokeniser. nn/bert_folder.hpp names the scopes of its weights.
struct BertConfig {
  nn::BertOptions options;
  datasets::PretrainedTokenizer pieces;
  int window = 0;  // the most pieces that it reads at once, with [CLS] and [SEP]

  /// Throws, naming the file, if the checkpoint holds no BERT or its parts do not fit each other.
  static BertConfig read(const Archive& checkpoint);
  Archive describe();
  const nn::detail::Family& family() const { return nn::detail::family_named(options.family, "Bert"); }
  /// How many special tokens surround one text, and how many of them come before it.
  Index special_tokens() const { return std::ssize(pieces.with_marks({}).ids); }
  Index special_tokens_before() const;
  /// The piece that ends a decoder's text, or `no_label`.
  Id end_token() const;

  static Fields fields_of(int& window) { return {{"window", &window}}; }
  Fields fields() { return fields_of(window); }
  /// Sets the window. Throws if the options ask for another shape, or for what a BERT does not have: word
  /// vectors, other positions, no attention.
  void apply(const TrainOptions& asked);
};

/// The shape of a network to train from scratch: that of the `stopped` run, or else `defaults`, with the
/// sizes that are `asked` for. Its feed-forward layers are `expansion` times its width.
nn::BertOptions with_asked_sizes(const nn::BertOptions& defaults, const Archive* stopped,
                                 const TrainOptions& asked, Id pieces, Index expansion);

/// A piece as the vocabulary spells it, unless that is by its bytes: "▁café" rather than "ĠcafÃ©".
std::string legible(const datasets::PretrainedTokenizer& pieces, Id id);

/// An explanation without the model's answer. Its tokens are the pieces, which must fit the model.
Explanation attention_maps(const nn::Bert& bert, const datasets::PretrainedTokenizer& pieces,
                           const datasets::MarkedPieces& text);

/// What Heed adds to the settings of a published encoder.
struct PretrainedConfig {
  bool lazy_words = false;   // the optimiser updates only the word embeddings that a batch has used
  std::string pooling{};     // of a sentence encoder; empty if texts go through the pooler
  bool unit_length = false;  // of the pooled vectors
  int frozen_layers = -1;    // 0 freezes the embeddings alone
  int hints = 0;
  /// The piece that answers for a word, "first" or "last". If it is named, words are tokenised one by one.
  std::string word_piece{};

  Fields fields() {
    constexpr auto omitted = ConfigField::omitted;
    return {{"lazy_words", &lazy_words},
            {"pooling", &pooling, omitted},
            {"unit_length", &unit_length, omitted},
            {"frozen_layers", &frozen_layers, omitted, -1},
            {"hints", &hints, omitted},
            {"word_piece", &word_piece, omitted}};
  }
};

std::unique_ptr<const Backbone> make_pretrained_backbone(const Archive& description, Parameters& parameters,
                                                         Level level);

}  // namespace heed::tasks::detail
