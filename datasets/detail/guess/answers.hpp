#pragma once

#include <heed/datasets/read.hpp>

// What the cells in a file's column of answers mean, if not one label each.
namespace heed::datasets::files {

/// Splits the labels of the examples that came as one cell and not as a list, and names the places of vectors
/// of marks. Throws if there is no telling what separates labels.
void split_joined_labels(Dataset<TextExample>& data, const std::vector<bool>& is_cell,
                         const ReadOptions& options);

/// Turns each example's one label into its value. Throws if one is no number, or the decimal mark is unclear.
void settle_values(Dataset<TextExample>& data, const ReadOptions& options);

/// Whether a cell of a label's own column says that the label applies; nothing if it is no such mark.
std::optional<bool> mark_in(std::string_view cell);

}  // namespace heed::datasets::files
