#pragma once

#include <heed/datasets/detail/io/archive.hpp>
#include <heed/datasets/detail/io/open_file.hpp>
#include <heed/datasets/records.hpp>

namespace heed::datasets::files {

/// One line, row or sentence, with whatever its format gives.
struct Entry : detail::SourceRecord {
  std::string label{};
  std::optional<std::vector<std::string>> labels{};  // for Target::labels, if the format itself lists them
  std::vector<std::string> tags{};
  std::vector<std::string> fine_tags{};
  std::vector<std::pair<std::string, std::string>> phrases{};  // of a tree, with their labels
  bool is_raw = false;                                         // see TaggedSentence
  const char* skip = nullptr;                                  // why it is skipped, for the summary
};

/// Reads one format, and writes it back if that format can hold predictions.
class FormatReader {
 public:
  explicit FormatReader(OpenFile& file) : file_(file) {}
  virtual ~FormatReader() = default;

  /// The next entry, past any that are malformed if those are to be skipped.
  std::optional<Entry> next();

  // As in detail::RecordStream.
  virtual bool takes_tags() const { return false; }
  virtual std::string with_tags(const detail::SourceRecord& record,
                                const std::vector<std::string>& tags) const;
  virtual std::string header(const std::vector<std::string>& /*names*/) const { return {}; }
  virtual std::string with_fields(const detail::SourceRecord& record,
                                  const std::vector<detail::Field>& fields) const;

 protected:
  virtual bool has_more() { return file_.peek() != nullptr; }
  /// Called if there is more. Consumes some of it, even if it throws Malformed.
  virtual Entry parse() = 0;
  /// An entry whose source and text are the next line.
  Entry take_line();
  static void check_tag_count(std::size_t tags, std::size_t tokens);

  OpenFile& file_;
};

/// The reader for `format`, which is not `automatic`. It has worked out the file's columns.
std::unique_ptr<FormatReader> make_reader(OpenFile& file, Format format);

std::unique_ptr<FormatReader> conllu_reader(OpenFile& file);
std::unique_ptr<FormatReader> conll_reader(OpenFile& file);
/// CSV, TSV and JSON.
std::unique_ptr<FormatReader> table_reader(OpenFile& file, Format format);
std::unique_ptr<FormatReader> tree_reader(OpenFile& file);
/// Plain text, word/TAG, fastText and "label text".
std::unique_ptr<FormatReader> one_line_reader(OpenFile& file, Format format);

inline constexpr std::string_view fasttext_prefix = "__label__";

/// The format that a file's name gives, or Format::text.
Format format_by_extension(std::string_view path);

/// The format that the first lines show, which may not suit the file's goal. Throws if they show none.
Format detect_format(OpenFile& file);

inline constexpr std::string_view brat_advice =
    "tagged words must be in one file; convert brat's .txt and .ann files to CoNLL, as its anntoconll.py "
    "does";

/// A folder per class with a file per text, in the order of their names. The labels are not yet counted.
/// `archive` has the files, if `path` is an archive.
Dataset<TextExample> read_folders(const std::string& path, const ReadOptions& options,
                                  Members* archive = nullptr);

/// Every file at any depth, even an empty one, with its path in the folder as its label.
Dataset<TextExample> read_every_file(const std::string& path, const ReadOptions& options, Members* archive);

}  // namespace heed::datasets::files
