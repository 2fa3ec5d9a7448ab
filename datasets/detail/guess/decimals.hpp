#pragma once

#include <optional>
#include <string_view>

// Numbers as different countries write them: 1,234.5 and 1.234,5 and 1 234,5.
namespace heed::datasets::files {

/// The value, if all of `text` is a finite number with this decimal mark. Its thousands may be set apart by
/// the other mark, by spaces or by apostrophes.
std::optional<double> decimal_number(std::string_view text, char mark);

/// With either mark.
inline bool is_number_cell(std::string_view cell) {
  return decimal_number(cell, '.') || decimal_number(cell, ',');
}

/// The only decimal mark with which `text` is a number; or 0, as for "7" and "1,234".
char decimal_mark_of(std::string_view text);

}  // namespace heed::datasets::files
