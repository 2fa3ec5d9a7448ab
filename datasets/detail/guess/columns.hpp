#pragma once

#include <heed/datasets/detail/formats/rows.hpp>
#include <span>

// Which column of a table, or which member of JSON objects, is the text and which the label.
namespace heed::datasets::files {

/// Whether a cell can only be a column's name. One with a space in it could be a text: "a fine review".
bool is_text_name(std::string_view name);
bool is_label_name(std::string_view name);
/// The commonest value; of equals, the one that comes first. `values` is not empty.
std::size_t commonest(const std::vector<std::size_t>& values);

/// What a sample of one column looks like. Empty cells do not count.
struct Profile {
  explicit Profile(const Views& values);
  Profile(std::span<const Cells> rows, std::size_t column);

  std::size_t count = 0;
  std::size_t distinct = 0;
  std::size_t singles = 0;  // values that occur once
  std::size_t numbers = 0;
  std::size_t phrases = 0;  // values with a space or a script other than Latin
  std::size_t bytes = 0;
  std::size_t distinct_bytes = 0;

  bool numeric() const { return count > 0 && 10 * numbers >= 9 * count; }
  bool wordy() const { return 2 * phrases > count; }
  /// Whether its values are short and recur, or are too few to recur.
  bool label_like() const;
};

struct Columns {
  std::size_t text = 0;
  std::optional<std::size_t> label;
};

/// Goes by the options, then by the names, then by the contents of `rows`, which have at least
/// `names.size()` cells each. Names may be empty. Throws if there is no telling. Records get no label.
Columns choose_columns(const Input& input, const Cells& names, std::span<const Cells> rows);

/// `name`, with "predicted_" before it for as long as it is among `taken`.
std::string unused_name(std::string name, const Cells& taken);

}  // namespace heed::datasets::files
