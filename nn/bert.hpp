#pragma once

#include <heed/core/archive.hpp>
#include <heed/nn/encoder.hpp>
#include <heed/nn/positions.hpp>
#include <string>
#include <vector>

namespace heed::nn {

/// The defaults are those of bert-base-uncased.
struct BertOptions {
  Index vocabulary_size = 30'522;
  Index width = 768;
  int heads = 12;
  int layers = 12;
  Index feed_forward = 3072;
  Index max_length = 512;  // in pieces, [CLS] and [SEP] included
  Index segments = 2;      // may be 0
  Activation activation = Activation::gelu;
  float norm_epsilon = 1e-12F;
  float dropout = 0.1F;  // on the embeddings and the residual branches
  /// One of nn/families/. It sets the pooler's activation, and the names in a folder.
  std::string family = "bert";
  /// If there is one, positions count from the number after it, and pass over the pieces with this id
  /// (RoBERTa).
  Id padding_id = no_label;
  /// 32 gives all layers one bias on their attention scores, by buckets of distance (MPNet).
  int relative_buckets = 0;
  /// If it is neither 0 nor `width`, the embeddings have this width, and are projected (ELECTRA).
  Index embedding_width = 0;

  bool operator==(const BertOptions&) const = default;
};

namespace detail {
/// The options as part of a checkpoint: each under "config/NAME", and the family as "config/architecture".
Archive describe(BertOptions options);
}  // namespace detail

/// Throws, naming the file, if the checkpoint holds no BERT or a size is out of range.
BertOptions bert_options(const Archive& checkpoint);

/// BERT (Devlin et al., 2019): three embeddings, summed and normalised, under an encoder that normalises
/// after each residual sum. The encoders that followed it differ only in their options. Its parameters lie
/// under "embeddings" and "encoder".
struct Bert {
  BertOptions options;

  Embedding words;
  LearnedPositions positions;
  Embedding segments;
  LayerNorm norm;
  Encoder encoder;

  /// Throws if a size is out of range.
  Bert(const Scope& scope, const BertOptions& options);

  /// → `[tokens, width]`. `segment_ids` tell the two texts of a pair apart; without them all are 0.
  /// Throws if a sequence is longer than `max_length`.
  Tensor operator()(const Ids& ids, const Lengths& lengths, const Ids& segment_ids = {}) const;
  /// What the encoder reads: `[tokens, width]`.
  Tensor embed(const Ids& ids, const Lengths& lengths, const Ids& segment_ids = {}) const;

  /// What a pass through `encoder` needs: the relative bias, if there is one.
  detail::BlockPass pass() const;

  /// Freezes the embeddings and the lowest `layers` layers, which then cost no backward pass.
  /// Throws unless `layers` is between 0 and the number that there are.
  void freeze_lower(Parameters& parameters, int layers) const;

 private:
  std::string path_;  // of its scope
  std::optional<Linear> projection_;
  Tensor relative_bias_;  // [buckets, heads], or absent
};

namespace detail {

/// Sums up each sequence by its first token, [CLS]: `[tokens, width] → [sequences, width]`
struct BertPooler {
  Linear dense;
  Activation activation;  // `none` is tanh

  BertPooler(const Scope& scope, const Bert& bert);

  Tensor operator()(const Tensor& hidden, const Lengths& lengths) const;
};

/// Scores every piece of the vocabulary, by the word embeddings of `bert`:
/// `[rows, width] → [rows, vocabulary_size]`. Give it only the rows that were masked.
struct MaskedLmHead {
  Linear transform;
  LayerNorm norm;
  Linear decoder;
  Activation activation;

  MaskedLmHead(const Scope& scope, const Bert& bert);

  Tensor operator()(const Tensor& hidden) const;
};

}  // namespace detail
}  // namespace heed::nn
