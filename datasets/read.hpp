#pragma once

#include <cstddef>
#include <functional>
#include <heed/datasets/examples.hpp>
#include <heed/datasets/lines.hpp>
#include <map>
#include <optional>
#include <string_view>

namespace heed::datasets {

/// docs/data.md describes each format and how it is recognised.
enum class Format : unsigned char {
  automatic,
  text,        ///< one unlabelled text a line
  conllu,      ///< CoNLL-U
  conll,       ///< one token a line, with its tags in further columns
  word_tag,    ///< I/PRON saw/VERB
  csv,         ///< commas, semicolons, bars or a last @; also a workbook's sheet
  tsv,         ///< tabs
  jsonl,       ///< JSON objects or arrays: one a line, or all in one array
  fasttext,    ///< __label__good a fine film
  label_text,  ///< good a fine film
  trees,       ///< (3 (2 a) (3 (3 fine) (2 film)))
  folders,     ///< good/1.txt, bad/2.txt
};

namespace detail {

/// The name that --format takes: "conllu", "word-tag", and so on.
std::string_view format_name(Format format);
/// The reverse. An unknown name throws an Error that lists the known ones.
Format format_named(std::string_view name);

/// What a table's columns are called: by the header, or "2 of 3" without one. Any may be empty.
struct ColumnNames {
  std::string text{};
  std::string label{};
  std::string tag{};
  std::string pair{};
};

/// What the ready-made tasks add to the options.
struct TaskReadOptions {
  /// The defaults, from another file's summary. They are chosen if this file has them and no option is set.
  ColumnNames usual_columns{};
  /// RecordReader: a table with a word in each row, or lists of words, gives sentences with `tokens`.
  bool keep_words = false;
  bool keep_spaces = false;  // around a text in JSON, as a prompt needs
};

/// What a summary has for `to_string` and for the ready-made tasks.
struct ReadDetails {
  struct Skipped {
    std::string reason;
    std::size_t count = 0;
    std::size_t first_line = 0;
  };

  std::string path{};
  std::string encoding{};
  /// In words, such as: text in column 2 "review", label in column 1 "label".
  std::string columns{};
  std::vector<Skipped> skipped{};
  /// Anything else worth knowing, such as spellings of a label that were merged.
  std::vector<std::string> notes{};
  bool gzipped = false;
  /// The columns that were read.
  ColumnNames column_names{};
  /// At which cells were split into labels, if they were.
  std::string label_separator{};
  /// What every `line` counts: "line", "row" in a workbook, or "record" in a JSON array that is on one line.
  std::string_view unit = "line";

  /// For messages: "data.csv:7", or "data.json: record 7".
  std::string place(std::size_t line) const;
};

/// What `read_tagged` corrects in the sentences once it has seen all of them.
struct TagCorrections {
  /// Tags as they were visited, and how to spell them instead. The summary counts the new spellings.
  std::map<std::string, std::string> respellings{};
  /// If not, whatever `fine_tags` were visited are all "_".
  bool has_fine_tags = false;
};

}  // namespace detail

/// Whatever is left empty is guessed from the file.
struct ReadOptions : detail::TaskReadOptions {
  Format format = Format::automatic;
  /// Any name that iconv knows. Without one, and without a byte-order mark, the text must be UTF-8.
  std::string encoding{};
  /// A name from the header, a JSON key, or a number counting from 1.
  std::string text_column{};
  std::string label_column{};
  /// "upos" (CoNLL-U's default), "xpos", or a number counting from 1. Tables also take a name.
  std::string tag_column{};
  /// Whether a table's first row names its columns.
  std::optional<bool> header{};
  /// Skips and counts malformed rows and sentences, rather than stopping at the first.
  bool skip_invalid = false;
  /// Trees: 5, the default, keeps the labels. 2 makes 0 and 1 into "0" and 3 and 4 into "1", and skips 2.
  std::optional<int> tree_classes{};
  /// Trees: every labelled phrase is an example, not only whole sentences.
  bool all_phrases = false;
  /// Keeps labels apart that differ only in letter case or in the form of a number, and lets real numbers and
  /// combinations of labels be classes.
  bool exact_labels = false;
  /// Of a workbook: a name, or a number counting from 1.
  std::string sheet{};
  /// What the tags 0, 1, 2 and so on stand for.
  std::vector<std::string> tag_names{};

  /// The second text of each pair. In plain text, that is what follows the first tab.
  std::string pair_column{};
  /// Target::labels: what stands between the labels in a cell. `label_column` may also be like "A,B,C": a
  /// column of 0 and 1 for each label.
  std::string label_separator{};
};

/// What was read. `to_string` also tells all that was guessed, dropped or merged.
struct ReadSummary : detail::ReadDetails {
  Format format = Format::automatic;
  std::size_t examples = 0;
  std::size_t tokens = 0;  // of a tagged file
  /// Examples per label, or tokens per tag.
  std::map<std::string, std::size_t> labels{};
};

/// A few lines for a terminal, each ending in a newline, with control characters escaped.
std::string to_string(const ReadSummary& summary);

/// A file as it was read. It is a range of its examples, so it passes for a span of them.
template <class Example>
struct Dataset {
  std::vector<Example> examples;
  ReadSummary summary;

  auto begin() const { return examples.begin(); }
  auto end() const { return examples.end(); }
};

/// Read a whole file ("-" is standard input). A file that is malformed or ambiguous throws an Error with
/// file:line, the cause and the flag that resolves it. An empty file gives no examples.
Dataset<TaggedSentence> read_tagged(const std::string& path, const ReadOptions& options = {});
/// Single texts with one label each.
Dataset<TextExample> read_labelled(const std::string& path, const ReadOptions& options = {});

/// The same for any target and for pairs. In the second form the answers have a file of their own, whose
/// lines belong to the texts by number; it can hold neither pairs nor several labels.
Dataset<TextExample> read_texts(const std::string& path, Target target, const ReadOptions& options = {});
Dataset<TextExample> read_texts(const std::string& text_path, const std::string& answer_path, Target target,
                                const ReadOptions& options = {});

/// What is known of a tagged file only once all of it has been read.
struct TaggedFile : detail::TagCorrections {
  ReadSummary summary{};
};

/// `read_tagged` in constant memory: hands each sentence to `visit`, with its tags as they are written.
/// The summary counts them as `read_tagged`, and then `match_labels` with `known`, would spell them.
TaggedFile for_each_tagged(const std::string& path, const ReadOptions& options,
                           const std::function<void(TaggedSentence&&)>& visit,
                           const std::vector<std::string>& known = {});

/// Respells labels that differ from one of `known` (the training file's, or a model's) only in letter case,
/// spacing or the form of a number, so that "positive " becomes "Positive". Updates the summary.
void match_labels(Dataset<TaggedSentence>& data, const std::vector<std::string>& known);
void match_labels(Dataset<TextExample>& data, const std::vector<std::string>& known);

}  // namespace heed::datasets
