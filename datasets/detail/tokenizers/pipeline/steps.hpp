#pragma once

#include <heed/core/detail/json_file.hpp>
#include <heed/core/error.hpp>
#include <heed/core/ids.hpp>
#include <heed/datasets/detail/tokenizers/pipeline/aligned_text.hpp>
#include <span>

struct pcre2_real_code_8;

// The steps of a tokenizer.json other than its model. Each is made from its part of that file, and
// throws, naming the part, if that is of an unknown type or damaged.
namespace heed::datasets::detail {

using heed::detail::Json;
using heed::detail::JsonFile;

/// A regular expression over valid UTF-8. Any number of threads may use one.
class Pattern {
 public:
  /// Throws, naming `source`, if it is malformed.
  Pattern(std::string_view expression, std::string source, bool is_literal = false);
  /// The "pattern" of a step of tokenizer.json.
  static Pattern of(const JsonFile& step);

  /// The matches in `text` that are not empty, in order.
  std::vector<ByteRange> matches(std::string_view text) const;

 private:
  std::shared_ptr<pcre2_real_code_8> code_;
  std::string source_;
};

using Normalizer = std::function<AlignedText(const AlignedText&)>;
Normalizer make_normalizer(const JsonFile& step);
/// SentencePiece's table of replacements.
Normalizer make_precompiled_normalizer(const JsonFile& step);

/// The ranges of a text that are its grapheme clusters.
std::vector<ByteRange> graphemes(std::string_view text);

/// A text and the parts of it that no piece may cross.
struct PreTokens {
  AlignedText text;
  std::vector<ByteRange> words;
};

using PreTokenizer = std::function<void(PreTokens&)>;
PreTokenizer make_pre_tokenizer(const JsonFile& step);

/// The printable character that stands for a byte in a byte-level vocabulary.
char32_t character_of_byte(unsigned char byte);

/// Where the special tokens go, like [CLS] and [SEP].
struct PostProcessor {
  /// Placeholders for the ids of the two texts.
  static constexpr Id first_text = -2;
  static constexpr Id second_text = -3;

  struct Slot {
    Id id;
    Id segment;

    bool operator==(const Slot&) const = default;
  };

  std::vector<Slot> single{{first_text, 0}};
  std::vector<Slot> pair{{first_text, 0}, {second_text, 1}};
  bool trims_offsets = false;  // a piece's offsets leave its spaces out

  /// From "post_processor". Throws if it is damaged, of an unknown type, or has an id not below `pieces`.
  static PostProcessor of(const JsonFile& whole, Id pieces);

  bool operator==(const PostProcessor&) const = default;
};

/// Calls `visit` with the step; or with each of those under `list`, if it is a sequence; or not at all.
void for_each_step(const JsonFile& step, const char* list, const std::function<void(const JsonFile&)>& visit);

[[noreturn]] void refuse_type(const JsonFile& step, std::string_view known);

/// A string that stands for one piece wherever it occurs, such as [MASK].
struct AddedToken {
  std::string content;
  Id id = no_label;
  bool is_special = false;
  bool is_normalized = false;  // it is looked for in the normalised text
  bool is_whole_word = false;
  bool takes_space_before = false;
  bool takes_space_after = false;

  /// All but the id, from an entry of "added_tokens".
  static AddedToken of(const JsonFile& entry);
  Json entry() const;
};

/// Finds added tokens in a text: the leftmost, and of those the longest.
class AddedTokenFinder {
 public:
  void add(const AddedToken& token);

  /// Calls `visit` with each part of the text in order: an added token's id, or `no_label` for plain text.
  void split(std::string_view text, const std::function<void(Id, ByteRange)>& visit) const;

 private:
  const AddedToken* token_at(std::string_view text, std::size_t at) const;

  std::map<std::string, AddedToken, std::less<>> tokens_;
  std::array<std::vector<std::size_t>, 256> sizes_;  // of those with each first byte, the largest first
};

}  // namespace heed::datasets::detail
