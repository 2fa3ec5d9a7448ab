#pragma once

#include <heed/datasets/word_piece.hpp>

namespace heed::datasets {

/// A piece of a text, and the characters [begin, end) that it came from, counted in code points.
struct Piece {
  Id id = 0;
  Index begin = 0;
  Index end = 0;

  bool operator==(const Piece&) const = default;
};

/// What an encoder reads: one text or two, with the marks around them.
struct MarkedPieces {
  std::vector<Id> ids;
  std::vector<Id> segments;  // for each id
};

struct TokenizerFolderOptions {
  Index max_length = 512;
  /// Whether the model takes segment ids.
  bool has_segments = true;
  /// Whether it learned from `encode_words`, as a tagger does.
  bool reads_words = false;
};

/// The tokeniser of a published encoder: WordPiece, byte-level BPE or Unigram, with the ids that Hugging
/// Face's gives. Any bytes are accepted. Immutable: copies share the pieces, and any number of threads may
/// use one.
class PretrainedTokenizer {
 public:
  explicit PretrainedTokenizer(const WordPiece& pieces);

  /// From a Hugging Face folder: tokenizer.json or the older files, and tokenizer_config.json. Throws, naming
  /// the file and the field, if one is missing or damaged, or has a part that Heed does not know.
  static PretrainedTokenizer read(const std::string& folder);
  /// Writes such files, and creates the folder if need be.
  void write(const std::string& folder, const TokenizerFolderOptions& options = {}) const;

  /// Its part of a checkpoint, and the reverse, which throws, naming the file, if there is none.
  Archive describe() const;
  static PretrainedTokenizer from_checkpoint(const Archive& checkpoint);

  /// The pieces of a text, without marks around them.
  std::vector<Id> encode(std::string_view text) const;
  std::vector<Piece> encode_with_offsets(std::string_view text) const;
  /// The pieces of words that are already split, each as if after a space. Each has at least one.
  WordPieces encode_words(std::span<const std::string> words) const;
  /// The words of a text, as they are spelled there: it splits at spaces and around punctuation.
  std::vector<std::string> words(std::string_view text) const;

  /// With the marks that the model expects, like [CLS] and [SEP].
  MarkedPieces with_marks(std::span<const Id> text) const;
  MarkedPieces with_marks(std::span<const Id> first, std::span<const Id> second) const;

  /// A piece as the vocabulary spells it, like "##ing" or "Ġcat". Both throw if there is no such id.
  const std::string& operator[](Id id) const;
  /// What it adds to a text: "ing", " cat".
  std::string text_of(Id id) const;
  Id size() const;
  /// Each is `no_label` if there is no such piece.
  Id unknown_id() const;
  Id mask_id() const;
  bool is_special(Id id) const;

 private:
  friend class WordPiece;
  explicit PretrainedTokenizer(std::shared_ptr<const detail::Pipeline> pipeline);

  std::shared_ptr<const detail::Pipeline> pipeline_;
};

}  // namespace heed::datasets
