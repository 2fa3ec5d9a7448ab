#pragma once

#include <heed/datasets/read.hpp>

// The ways to write several labels for a text.
namespace heed::datasets::files {

/// Splits the labels of the examples that came as one cell and not as a list, and names the places of vectors
/// of marks. Throws if there is no telling what separates labels.
void split_joined_labels(Dataset<TextExample>& data, const std::vector<bool>& is_cell,
                         const ReadOptions& options);

/// Makes one example of each text, if the file has a row for each text and label: that is, if texts recur
/// with different labels, and either often or in a file without lists.
void merge_rows_of_texts(Dataset<TextExample>& data);

/// An empty cell, or what spreadsheets and pandas write for one.
bool means_no_label(std::string_view cell);

/// Whether a cell of a label's own column says that the label applies; nothing if it is no such mark.
std::optional<bool> mark_in(std::string_view cell);

}  // namespace heed::datasets::files
