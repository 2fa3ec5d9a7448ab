#pragma once

#include <heed/datasets/read.hpp>

namespace heed::datasets {

/// One thing to predict for: a line, a row or a sentence. It needs no label.
struct Record {
  /// The line, or the text column; for a sentence, its "# text" line or else its tokens joined by spaces.
  std::string text{};
  /// Filled where the format itself splits the text: CoNLL-U, CoNLL columns, word/TAG, JSON with "tokens".
  std::vector<std::string> tokens{};
  std::size_t line = 0;
  /// The second text, if the options ask for pairs.
  std::string pair{};
};

namespace detail {

struct SourceRecord : Record {
  /// The input that it came from, each line ending in a newline.
  std::string source{};
  /// From a table with a word in each row: where each token's row ends in `source`.
  std::vector<std::size_t> row_ends{};
  /// How many characters of white space were taken from the start of `text`.
  std::size_t indent = 0;
};

/// One added column of a table, or one added member of a JSON object.
struct Field {
  std::string name;
  std::string value;
  /// The value is JSON already (a number or an array), so JSON Lines takes it unquoted.
  bool is_json = false;
};

/// A RecordReader that also writes each record back in its own format, with a prediction filled in.
class RecordStream {
 public:
  explicit RecordStream(const std::string& path, const ReadOptions& options = {});
  RecordStream(RecordStream&&) noexcept;
  RecordStream& operator=(RecordStream&&) noexcept;
  ~RecordStream();

  std::optional<SourceRecord> next();
  /// Whether next() would return without waiting for a pipe or a terminal.
  bool ready();

  ReadSummary summary() const;
  Format format() const;
  /// Whether the input has a word a line, so that `with_tags` writes it back.
  bool takes_tags() const;

  // Each of the following returns whole lines, ending in a newline.

  /// CoNLL-U: the sentence with only the tag column changed. CoNLL columns and tables: with the tags as a new
  /// last column. Other formats throw. `tags` has one entry per token.
  std::string with_tags(const SourceRecord& record, const std::vector<std::string>& tags) const;
  /// What to print first: the input's byte-order mark, unless it is JSON or plain text, and a table's header
  /// with `names` added.
  std::string header(const std::vector<std::string>& names) const;
  /// CSV and TSV: the row with columns added. JSON: the object with members added. Other formats throw.
  /// A cell that a spreadsheet would take for a formula gets an apostrophe before it.
  std::string with_fields(const SourceRecord& record, const std::vector<Field>& fields) const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace detail

/// Streams records in constant memory.
/// The format is `options.format`, or else follows the extension (docs/data.md), or else is Format::text. It
/// is never guessed from the content. A folder, or an archive of several files, is a table with the columns
/// "file" and "text". Blank input gives a record with no text and no tokens, so that the output stays in step
/// with the input.
class RecordReader : detail::RecordStream {
 public:
  /// The path "-" is standard input. Throws if it cannot be opened.
  explicit RecordReader(const std::string& path, const ReadOptions& options = {})
      : RecordStream(path, options) {}

  /// The next record as soon as it has arrived, or nothing at the end. Throws with file:line if malformed.
  std::optional<Record> next() { return RecordStream::next(); }

  /// Format, encoding, columns and counts so far.
  ReadSummary summary() const { return RecordStream::summary(); }
};

}  // namespace heed::datasets
