#pragma once

#include <heed/datasets/detail/formats/format_reader.hpp>

namespace heed::datasets::files {

/// What CoNLL-U and CoNLL columns share: a token a line, and a blank line after each sentence.
class SentenceReader : public FormatReader {
 public:
  using FormatReader::FormatReader;
  bool takes_tags() const final { return true; }
  std::string with_tags(const detail::SourceRecord& record, const std::vector<std::string>& tags) const final;

 protected:
  /// Where a token's predicted tag goes: `separator` and the tag replace `old`, a view into the source.
  struct Slot {
    std::string_view old;
    std::string_view separator{};
  };

  /// Fills `entry`, whose `line` is that of the first of `lines`, and returns a slot for each token.
  virtual std::vector<Slot> read_sentence(const Views& lines, Entry& entry) const = 0;

  bool is_break(std::string_view line) const {
    return trim(line).find_first_not_of(separator_) == std::string_view::npos;
  }
  /// Takes the sentence's text from the comment "# text = ...".
  static void read_comment(std::string_view comment, Entry& entry);

  static constexpr std::string_view document_start = "-DOCSTART-";
  /// Between cells. A spreadsheet fills even an empty row with it.
  std::string_view separator_ = "\t";
  /// The tag that `_` is read as. It stays `_` where that means a word without a label.
  std::string_view underscore_ = "_";

 private:
  Entry parse() final;
  /// The lines of a sentence's source, without the break that ends it.
  Views lines_of(std::string_view source) const;
};

}  // namespace heed::datasets::files
