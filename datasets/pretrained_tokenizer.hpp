#pragma once
#include <functional>
#include <heed/core/archive.hpp>
#include <heed/core/lengths.hpp>
#include <heed/datasets/text_tokenizer.hpp>
#include <memory>

namespace heed::datasets {

namespace detail {

class Pipeline;

/// The choices within BERT's own tokeniser.
struct WordPieceOptions {
  bool lower_case = true;
  bool strip_accents = true;
  bool split_chinese = true;  // each Chinese character is a word
  bool normalise = false;     // text that looks alike first gets one spelling (docs/text.md)

  bool operator==(const WordPieceOptions&) const = default;
};

/// The pieces of some words, laid end to end.
struct WordPieces {
  std::vector<Id> ids;
  Lengths words;  // `words.start(i)` is the first piece of word i
};

/// A text's pieces, and the words that they make up.
struct TextInWords {
  std::vector<Id> ids;
  std::vector<std::string> words;   // as they are spelled in the text
  std::vector<Index> first_pieces;  // of each word; never a mere space
};

/// What tokenizer_config.json says about the model.
struct TokenizerFolderOptions {
  Index max_length = 512;
  bool has_segments = true;
  bool reads_words = false;  // it learned from `encode_words`
  Id padding = no_label;     // in place of the tokeniser's own
};

/// How PretrainedTokenizer implements TextTokenizer, and what only the ready-made tasks ask of it.
class PretrainedTokenizerBase : public TextTokenizer {
 public:
  std::vector<Id> encode(std::string_view text) const override;
  std::string decode(std::span<const Id> ids) const override;
  const std::string& operator[](Id id) const override;
  Id size() const override;

  /// The pieces of words that are already split, each as if after a space. Each has at least one.
  WordPieces encode_words(std::span<const std::string> words) const;
  /// The pieces of the whole text, grouped at spaces and around punctuation. In a script without spaces each
  /// is a word.
  TextInWords encode_and_group(std::string_view text) const;
  /// What a piece adds to a text: "ing", " cat".
  std::string text_of(Id id) const;
  /// Each is `no_label` if there is no such token.
  Id unknown_id() const;
  Id mask_id() const;
  bool is_special(Id id) const;
  /// Its part of a checkpoint, which `from_checkpoint` reads.
  Archive describe() const;

 protected:
  std::shared_ptr<const Pipeline> pipeline_;
};

}  // namespace detail

/// A piece of a text, and the characters [begin, end) that it came from, counted in code points.
struct Piece {
  Id id = 0;
  Index begin = 0;
  Index end = 0;

  bool operator==(const Piece&) const = default;
};

/// What an encoder reads: one text or two, with the special tokens around them.
struct MarkedPieces {
  std::vector<Id> ids;
  std::vector<Id> segments;  // for each id
};

/// The tokeniser of a published model: WordPiece, byte-level BPE or Unigram, with the same ids as Hugging
/// Face. Any bytes are accepted. Immutable: copies share the pieces, and any thread may use one.
class PretrainedTokenizer final : public detail::PretrainedTokenizerBase {
 public:
  /// BERT's WordPiece. A piece's id is its position, and one that continues a word starts with "##". Throws
  /// if [UNK], [CLS], [SEP] or [MASK] is missing.
  explicit PretrainedTokenizer(std::vector<std::string> pieces, const detail::WordPieceOptions& options = {});

  /// Learns at most `size` such pieces, in bounded memory, from the texts that `next` gives until it returns
  /// false. Throws if there is no word in them, or `size` leaves no room beside the five special tokens.
  static PretrainedTokenizer learn(const std::function<bool(std::string& text)>& next, Index size,
                                   const detail::WordPieceOptions& options = {});

  /// The same for GPT-2's byte-level BPE, which can spell any text and give it back. Piece 0 ends a text.
  /// Throws if `size` is below 257.
  static PretrainedTokenizer learn_byte_pairs(const std::function<bool(std::string& text)>& next, Index size);

  /// From a Hugging Face folder: tokenizer.json or the older files, and tokenizer_config.json. Throws, naming
  /// the file and the field, if one is missing or damaged, or has a part that Heed does not know.
  static PretrainedTokenizer read(const std::string& folder);
  /// Writes such files, and creates the folder if need be.
  void write(const std::string& folder, const detail::TokenizerFolderOptions& options = {}) const;

  /// From the checkpoint of a ready-made model. Throws, naming the file, if it holds no such tokeniser.
  static PretrainedTokenizer from_checkpoint(const Archive& checkpoint);

  std::vector<Piece> encode_with_offsets(std::string_view text) const;

  /// With the special tokens that the model expects, like [CLS] and [SEP].
  MarkedPieces with_marks(std::span<const Id> text) const;
  MarkedPieces with_marks(std::span<const Id> first, std::span<const Id> second) const;

 private:
  explicit PretrainedTokenizer(std::shared_ptr<const detail::Pipeline> pipeline);
};

}  // namespace heed::datasets
