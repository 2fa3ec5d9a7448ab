#pragma once

#include <functional>
#include <heed/core/archive.hpp>
#include <heed/core/ids.hpp>
#include <heed/core/lengths.hpp>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace heed::datasets {

class PretrainedTokenizer;
namespace detail {
class Pipeline;
}

struct WordPieceOptions {
  bool lower_case = true;
  bool strip_accents = true;
  /// Makes each Chinese character a word.
  bool split_chinese = true;
  /// First gives text that looks alike one spelling (docs/text.md).
  bool normalise = false;

  bool operator==(const WordPieceOptions&) const = default;
};

/// The pieces of some words, laid end to end.
struct WordPieces {
  std::vector<Id> ids;
  Lengths words;  // `words.start(i)` is the first piece of word i
};

/// BERT's tokeniser, with the ids that Hugging Face's gives. [CLS], [SEP], [MASK], [UNK] and [PAD] in a text
/// stand for themselves. Any bytes are accepted. Immutable: copies share the pieces, and any number of
/// threads may use one.
class WordPiece {
 public:
  /// A piece's id is its position, and one that continues a word starts with "##".
  /// Throws if [UNK], [CLS], [SEP] or [MASK] is missing.
  explicit WordPiece(std::vector<std::string> pieces, const WordPieceOptions& options = {});
  /// From a checkpoint that `describe()` was merged into. Throws, naming the file, if there is none in it.
  static WordPiece from_checkpoint(const Archive& checkpoint);

  /// From the tokenizer.json (or else vocab.txt) and tokenizer_config.json of a Hugging Face folder.
  /// Throws, naming the file, if it is missing or damaged, or asks for more: see PretrainedTokenizer.
  static WordPiece read(const std::string& folder);
  /// Writes vocab.txt and tokenizer_config.json, and tokenizer.json if it normalises, and creates the folder
  /// if need be. `max_length` is the model's.
  void write(const std::string& folder, Index max_length = 512) const;

  /// Learns at most `size` pieces, in bounded memory, from the texts that `next` gives until it returns
  /// false. Throws if there is no word in them, or `size` leaves no room beside the five special pieces.
  static WordPiece learn(const std::function<bool(std::string& text)>& next, Index size,
                         const WordPieceOptions& options = {});

  /// The pieces of a text, without [CLS] and [SEP] around them.
  std::vector<Id> encode(std::string_view text) const;
  /// The pieces of words that are already split. Each has at least one: [UNK], if nothing else is left of it.
  WordPieces encode_words(std::span<const std::string> words) const;
  /// The words that it sees in a text, as they are spelled there: it splits at spaces and around punctuation.
  std::vector<std::string> words(std::string_view text) const;

  /// Throws if there is no such id.
  const std::string& operator[](Id id) const;
  Id size() const;
  Id unknown_id() const;
  Id cls_id() const;
  Id sep_id() const;
  Id mask_id() const;
  /// Whether `id` is one of those four, or [PAD].
  bool is_special(Id id) const;
  const WordPieceOptions& options() const;

  /// Its part of a checkpoint: "vocabulary/pieces", and the options under "config".
  Archive describe() const;

 private:
  friend class PretrainedTokenizer;
  WordPiece(const PretrainedTokenizer& tokenizer, const std::string& source);

  std::shared_ptr<const detail::Pipeline> pipeline_;
  WordPieceOptions options_;
};

}  // namespace heed::datasets
