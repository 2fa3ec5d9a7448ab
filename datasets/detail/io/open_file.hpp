#pragma once

#include <deque>
#include <heed/datasets/detail/io/line_splitter.hpp>
#include <heed/datasets/detail/io/strings.hpp>
#include <heed/datasets/read.hpp>

namespace heed::datasets::files {

/// What a file is read for. Records need no labels, and must not wait for more input than one record.
enum class Goal : unsigned char { tags, labels, records };

struct Line {
  std::string text;
  std::size_t number = 0;
  std::string_view break_before;
  bool decoded = true;
};

/// A fault in one row or sentence, which has been consumed: reading can go on after it.
class Malformed : public Error {
 public:
  Malformed(const std::string& message, const char* kind, std::size_t line)
      : Error(message), kind(kind), line(line) {}
  const char* kind;  // what such faults are counted as
  std::size_t line;
};

/// Thrown by OpenFile::peek when it was told not to wait and would have to.
struct WouldWait : std::exception {};

inline constexpr const char* empty_row = "empty";

/// Whether each text must have a second one.
inline bool wants_pairs(const ReadOptions& options) {
  return !options.pair_column.empty() || !options.usual_columns.pair.empty();
}

/// Adds to the count of what was skipped for `reason`.
void count_skipped(ReadSummary& summary, std::string_view reason, std::size_t line, std::size_t count = 1);

/// A file's lines with look-ahead, and the summary of reading them. Readers peek at a whole row or sentence
/// before they drop any of it, so format detection can try them without consuming anything.
class OpenFile {
 public:
  OpenFile(const std::string& path, const ReadOptions& options, Goal goal);
  OpenFile(std::unique_ptr<ByteSource> source, const ReadOptions& options, Goal goal);

  /// As in LineSplitter.
  void keep_line_numbers() {
    splitter_.keeps_line_numbers = true;
    splitter_.cuts_json = false;
  }
  /// Its encoding and sheet are known once a line has been peeked at.
  const TextDecoder& decoder() const { return splitter_.decoder; }
  bool is_workbook() const { return !decoder().sheet().empty(); }

  /// The line `ahead` lines after the next, or null past the end. Valid until it is dropped.
  const Line* peek(std::size_t ahead = 0);
  /// Consumes lines that have been peeked at; then rejects them if one could not be decoded.
  void drop(std::size_t count);
  Line take();
  /// Looks ahead far enough to guess the layout, and returns how many lines that is.
  std::size_t look_ahead();
  /// Those of them that are not blank.
  Views sample();

  /// Throws Malformed. `kind` is a literal.
  [[noreturn]] void reject(std::size_t line, const char* kind, std::string_view cause) const;
  /// The same for a well-formed row that does not suit the task, so the message does not suggest skipping it.
  [[noreturn]] void decline(std::size_t line, const char* kind, std::string_view cause) const;
  /// Adds a note to the summary, unless it is there already. `what` is a literal.
  void note(const char* what, std::size_t line);
  /// Counts a fault if the options say to skip such, and else throws it again.
  void skip(const Malformed& fault);
  /// Throws an Error about the whole file, or about one line that ends the reading.
  [[noreturn]] void fail(std::string_view cause) const;
  [[noreturn]] void fail(std::size_t line, std::string_view cause) const;
  void check_bytes(std::size_t count, std::size_t line, const char* what, const char* advice = "") const;
  void check_tokens(std::size_t count, std::size_t line) const;
  void check_text(std::string_view text, std::size_t line) const;
  void check_sentence(std::size_t tokens, std::size_t line) const;

  /// `summary`, with what is known of the encoding by now.
  ReadSummary report() const;

  const ReadOptions options;
  const Goal goal;
  Target target = Target::label;  // of Goal::labels
  ReadSummary summary;
  bool may_wait = true;
  bool names_annotators = false;  // a text has a row for each annotator

 private:
  LineSplitter splitter_;
  std::deque<Line> lines_;
  std::vector<const char*> noted_;
  std::size_t breaks_in_cells_ = 0;  // a sheet's lines are numbered by their rows
  bool is_in_cell_ = false;
};

}  // namespace heed::datasets::files
