#pragma once

#include <algorithm>
#include <heed/datasets/detail/io/strings.hpp>

namespace heed::datasets::files {

/// A table's cell or a JSON value. Numbers and booleans are kept as text, and null as the empty text.
struct Value {
  enum class Kind : unsigned char { text, list, object };

  std::string text{};
  std::string name{};  // in its object
  std::vector<Value> items{};
  Kind kind = Kind::text;

  bool is_text() const { return kind == Kind::text; }
  /// Whether it is a list of texts, perhaps of none.
  bool is_flat_list() const { return kind == Kind::list && std::ranges::all_of(items, &Value::is_text); }
  /// The member with the first of these names that it has, or null.
  const Value* find(std::string_view names_between_spaces) const;
};
using Values = std::vector<Value>;

struct ParsedValue {
  Value value{};
  std::string fault{};  // to follow "the line"; empty if there is none
  bool mended = false;  // it was not strict JSON
};

/// Reads JSON, and also what Python writes in its place: bare NaN, half a surrogate pair (as U+FFFD), single
/// quotes, tuples, None and NumPy's lists without commas.
ParsedValue parse_value(std::string_view text);

/// The list or object that a cell spells, or else the cell.
Value parsed_cell(const Value& cell);
/// Rows of plain cells.
std::vector<Values> values_of(std::vector<std::vector<std::string>> rows);

}  // namespace heed::datasets::files
