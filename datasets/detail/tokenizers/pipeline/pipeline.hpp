#pragma once

#include <heed/datasets/detail/tokenizers/pipeline/models.hpp>

namespace heed::datasets::detail {

/// A tokeniser as Hugging Face's `tokenizers` runs it:
///
///   added tokens → normalisers → added tokens that are normalised → pre-tokenisers → model → special tokens
class Pipeline {
 public:
  /// Throws, naming the file and the field, if a part is unknown or damaged.
  explicit Pipeline(TokenizerSpec spec);
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;

  /// Gets a word of `text` as the model sees it, and the id of an added token or else `no_label`.
  using VisitWord = std::function<void(const AlignedText& text, ByteRange word, Id added)>;
  void for_each_word(std::string_view text, const VisitWord& visit) const;

  /// With the bytes of `text` that each came from.
  std::vector<PieceSpan> tokenize(std::string_view text) const;
  /// Each piece without the spaces that it takes along, if the post-processor says so.
  void trim_offsets(std::string_view text, std::vector<PieceSpan>& spans) const;

  const TokenizerSpec& spec() const { return spec_; }
  const std::vector<AddedToken>& added_tokens() const { return added_; }
  const PostProcessor& post_processor() const { return post_processor_; }
  Id size() const { return static_cast<Id>(spec_.pieces.size() + new_pieces_.size()); }
  /// Throws if there is no such id.
  const std::string& piece(Id id) const;
  /// Or `no_label`.
  Id id(std::string_view piece) const;
  Id unknown_id() const { return model_.unknown; }
  Id mask_id() const { return mask_; }
  bool is_special(Id id) const { return std::ranges::binary_search(special_ids_, id); }
  /// The settings list the inputs only to leave the segments out.
  bool passes_segments() const { return spec_.rules.at("settings/model_input_names").is_null(); }
  bool is_byte_level() const { return is_byte_level_; }

  /// If this is BERT's own tokeniser and nothing more.
  std::optional<WordPieceOptions> bert_options() const;

 private:
  AlignedText normalized(AlignedText text) const;
  void add_tokens();

  TokenizerSpec spec_;
  PieceIndex index_;
  std::vector<std::string> new_pieces_;  // added tokens that the model lacks; their ids follow its own
  std::vector<AddedToken> added_;
  std::vector<Id> special_ids_;  // in order
  AddedTokenFinder as_given_;
  AddedTokenFinder as_normalized_;
  std::vector<Normalizer> normalizers_;
  std::vector<PreTokenizer> pre_tokenizers_;
  PieceModel model_;
  PostProcessor post_processor_;
  Id mask_ = no_label;
  bool is_byte_level_ = false;
};

}  // namespace heed::datasets::detail
