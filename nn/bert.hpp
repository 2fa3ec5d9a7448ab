#pragma once

#include <heed/core/archive.hpp>
#include <heed/nn/encoder.hpp>
#include <string>
#include <vector>

namespace heed::nn {

/// The sizes and settings of a published model. The defaults are those of bert-base-uncased.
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
  /// One of nn/families/. It sets the kind of block, the heads, and the names in a folder.
  std::string family = "bert";
  /// If there is one, positions count from the number after it, and pass over the pieces with this id
  /// (RoBERTa).
  Id padding_id = no_label;
  /// 32 gives all layers one bias on their attention scores, by buckets of distance (MPNet).
  int relative_buckets = 0;
  /// If it is neither 0 nor `width`, the embeddings have this width, and are projected (ELECTRA).
  Index embedding_width = 0;
  /// False gives the layer that scores the vocabulary its own weights, in place of the word embeddings.
  bool tied = true;
  int key_heads = 0;      // see AttentionOptions (Llama)
  float rotary_base = 0;  // for a family with rotary positions
  /// If positive, only every so many layers see the whole text, from the first on. The others see half of
  /// `local_span` to each side, and have their own rotary base (ModernBERT).
  int global_every = 0;
  Index local_span = 0;
  float local_rotary_base = 0;
  /// The rows that a head for whole texts reads: "cls" or empty for the first, "mean" or "last".
  std::string text_pooling{};
  /// The tokens after which a decoder stops.
  std::vector<Index> end_ids{};

  bool operator==(const BertOptions&) const = default;
};

namespace detail {
/// The options as part of a checkpoint: each under "config/NAME", and the family as "config/architecture".
Archive describe(BertOptions options);
}  // namespace detail

/// Throws, naming the file, if the checkpoint holds no BERT or a size is out of range.
BertOptions bert_options(const Archive& checkpoint);

/// BERT (Devlin et al., 2019): three embeddings, summed and normalised, under an encoder that normalises
/// after each residual sum. The other families differ only in their blocks and in the embeddings that they
/// leave out, so this is also the body of a decoder (see CausalLm). Its parameters lie under "embeddings" and
/// "encoder".
struct Bert {
  BertOptions options;

  Embedding words;
  Embedding positions;  // none with rotary positions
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

  /// For a decoder: what `operator()` gives for tokens that follow those in `cache`, which gains them.
  Tensor step(const Ids& ids, const Lengths& lengths, EncoderCache& cache) const;
  /// Whether each token sees only those before it.
  bool is_decoder() const;

  /// What a pass through `encoder` needs: the relative bias, if there is one.
  detail::BlockPass pass() const;

  /// Freezes the embeddings and the lowest `layers` layers, which then cost no backward pass.
  /// Throws unless `layers` is between 0 and the number that there are.
  void freeze_lower(Parameters& parameters, int layers) const;

 private:
  Tensor embed_at(const Ids& positions_of_ids, const Ids& ids, const Ids& segment_ids) const;
  void check_fits(const Ids& ids, const Lengths& lengths, Index longest) const;

  std::string path_;  // of its scope
  std::optional<Linear> projection_;
  Tensor relative_bias_;  // [buckets, heads], or absent
};

namespace detail {

/// What a family has between its blocks and a task's linear head, if anything: `[rows, width] → [rows,
/// width]`
struct BertPooler {
  Linear dense;
  Activation activation;  // `none` is tanh
  LayerNorm norm;

  BertPooler(const Scope& scope, const Bert& bert);

  Tensor operator()(const Tensor& pooled) const;
};

/// The layer that scores the vocabulary: the word embeddings of `bert`, unless it is not `tied`.
Linear vocabulary_layer(const Scope& scope, const Bert& bert, Linear::Bias with_bias);

/// Scores every piece of the vocabulary:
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
