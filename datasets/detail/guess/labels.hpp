#pragma once

#include <heed/datasets/detail/io/open_file.hpp>
#include <span>

// One label may be spelled in several ways: "Positive" and "positive ", "1" and "1.0".
namespace heed::datasets::files {

/// What the spellings of one label have in common.
std::string label_key(const std::string& label);

/// Whether a cell among numbers stands for one that is missing: empty, "NaN", "n/a", "#DIV/0!" and the like.
bool means_missing(std::string_view cell);

inline std::string_view without_percent_sign(std::string_view cell) {
  return trim(cell.substr(0, cell.size() - (cell.ends_with('%') ? 1 : 0)));
}

/// The one label among `labels`, or none. Several are refused, but with --exact-labels they form one class.
std::string one_label(const OpenFile& file, std::vector<std::string> labels, std::size_t line);
/// Replaces a numeric tag with its name from the options, and -100 with "_".
void name_tag(const OpenFile& file, std::string& tag, std::size_t line);

using Respellings = std::map<std::string, std::string>;
void respell(std::span<std::string> labels, const Respellings& changes);

/// Gives each of the summary's tags one spelling, that of `known` if it has one, and notes what is odd.
Respellings resolve_tags(ReadSummary& summary, const ReadOptions& options,
                         const std::vector<std::string>& known);
/// Gives each label one spelling, or turns it into a value, and fills in the summary's counts. Throws if the
/// answers do not suit the target.
void resolve_answers(Dataset<TextExample>& data, Target target, const ReadOptions& options);
/// Turns each example's one label into its value. Throws if that is no number, or could be two.
void resolve_values(Dataset<TextExample>& data, const ReadOptions& options);

/// A label that seems to be made of several, and what joins them. Both are empty if there is none.
struct JoinedLabel {
  std::string label;
  std::string separator;
};
JoinedLabel joined_label(const std::map<std::string, std::size_t>& counts);

// The ways to write several labels for a text (label_lists.cpp).

/// Splits the labels of the examples that came as one cell and not as a list, and turns a multi-hot vector
/// into the positions of its ones. Throws if the separator is ambiguous.
void split_joined_labels(Dataset<TextExample>& data, const std::vector<bool>& is_cell,
                         const ReadOptions& options);

/// Makes one example of each text, if the file has a row for each text and label: that is, if texts recur
/// with different labels, and either often or in a file without lists.
void merge_rows_of_texts(Dataset<TextExample>& data);

/// An empty cell, or what spreadsheets and pandas write for one.
bool means_no_label(std::string_view cell);

/// Whether a cell of a label's own column says that the label applies; nothing if it says neither.
std::optional<bool> indicator_in(std::string_view cell);

}  // namespace heed::datasets::files
