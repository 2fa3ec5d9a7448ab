#pragma once

#include <heed/datasets/detail/formats/rows.hpp>
#include <heed/datasets/detail/formats/value.hpp>
#include <span>

// Which column of a table, or which member of JSON objects, holds the text, the label or the tags.
namespace heed::datasets::files {

using Indices = std::vector<std::size_t>;

/// Columns or JSON members beyond this many are not searched for words, tags or a header's names.
inline constexpr std::size_t most_named_columns = 200;

/// Whether a cell can only be a column's name. One with a space in it could be a text: "a fine review".
bool is_text_name(std::string_view name);
bool is_label_name(std::string_view name);
/// The commonest value; of equals, the one that comes first. `values` is not empty.
std::size_t commonest(const Indices& values);

Indices columns_where(const Cells& names, const std::function<bool(std::size_t)>& holds);

Views column_of(const auto& rows, std::size_t column) {
  Views values;
  for (const auto& row : rows) values.emplace_back(row[column]);
  return values;
}

/// What a sample of one column looks like. Empty cells do not count.
struct Profile {
  explicit Profile(const Views& values);
  Profile(std::span<const Cells> rows, std::size_t column) : Profile(column_of(rows, column)) {}

  std::size_t count = 0;
  std::size_t distinct = 0;
  std::size_t singles = 0;  // values that occur once
  std::size_t numbers = 0;
  std::size_t phrases = 0;  // values with a space or a script other than Latin
  std::size_t words = 0;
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
  std::optional<std::size_t> pair{};
  Indices indicators{};               // instead of `label`: a 0/1 column for each label
  bool indicators_are_names = false;  // their cells hold a label's name, not 0 or 1
};

/// Goes by the options, then by the names, then by the contents of `rows`, which have at least `names.size()`
/// cells each. Names may be empty. Throws if the choice is ambiguous. Records get no label.
Columns choose_columns(OpenFile& file, const Cells& names, std::span<const Cells> rows);

/// The column that a flag means, by its number or its name.
std::optional<std::size_t> find_column(const Cells& names, const std::string& wanted);
/// The same, but throws if there is none, or several. `role` is "text", "label" or "tag".
std::size_t given_column(const OpenFile& file, const Cells& names, const std::string& wanted,
                         std::string_view role);
/// For messages: the numbers and names of these columns, or of all if there are none.
std::string list_columns(const Cells& names, const Indices& columns);
/// Throws, naming the flag: there are several `rivals` for the role, or none.
[[noreturn]] void refuse_columns(const OpenFile& file, const Cells& names, const Indices& rivals,
                                 std::string_view role, std::string_view reason = {});

/// How to find the same column in another file: its name, or else, if `by_position`, "2 of 3".
std::string column_name(const Cells& names, std::size_t column, bool by_position);
/// The column with this name or "2 of 3" position, if there is exactly one.
std::optional<std::size_t> column_named(const Cells& names, const std::string& name);

/// `name`, with "predicted_" before it for as long as it is among `taken`.
std::string unused_name(std::string name, const Cells& taken);

// How a table holds tagged sentences, and which column has the tags (tagged_columns.cpp).

bool is_word_name(std::string_view name);
bool is_tag_name(std::string_view name);

struct TaggedShape {
  enum class Kind : unsigned char {
    none,
    word_rows,  // a word in each row
    lists,      // a sentence in each row: its words and tags as lists, or between spaces
    offsets     // a text in each row, and its entities
  };
  Kind kind = Kind::none;
  std::size_t words = 0;
  /// The columns that could hold the tags or the entities.
  std::vector<std::size_t> candidates{};
  /// For word rows: a new value in one of these columns starts a sentence.
  std::vector<std::size_t> sentence_id_columns{};
};

/// Also parses the cells of `rows` in the columns that hold lists. For records, tags need not be there.
TaggedShape find_tagged_shape(const OpenFile& file, const Cells& names, std::vector<Values>& rows);

/// The items of a list, or the words of a text. It splits at commas if only that gives `wanted` items.
Views items_of(const Value& value, std::size_t wanted = 0);

/// Whether nearly all are span tags, and not all of them O.
bool are_span_tags(const Views& tags);

/// Goes by the options, then by the first of `default_names` that a column has, then by `tags`: a sample of
/// each column, empty for those that cannot hold the tags. Throws if two columns look like the tags.
std::size_t choose_tag_column(OpenFile& file, const Cells& names, const std::vector<Views>& tags,
                              std::string_view default_names);

}  // namespace heed::datasets::files
