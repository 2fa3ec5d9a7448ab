#pragma once

#include <heed/datasets/detail/io/open_file.hpp>

namespace heed::datasets::files {

using Cells = std::vector<std::string>;

struct Dialect {
  char delimiter = ',';  // ' ' stands for any run of white space
  /// Many writers of TSV know no quoting, and then a quotation mark is just text.
  bool quotes = true;
  bool trims = true;
};

struct Row {
  Cells cells;            // trimmed, if the dialect says so
  std::size_t lines = 1;  // that it spans
  std::size_t quoted_cells = 0;
  std::size_t cells_with_bare_quotes = 0;
  /// If not empty, what is wrong on the last of the lines.
  std::string fault;

  /// The number of cells up to the last that is not empty.
  std::size_t filled() const;
};

/// The CSV or TSV row that starts `ahead` lines on, where there must be a line. Consumes nothing.
Row peek_row(OpenFile& file, std::size_t ahead, Dialect dialect);

/// Whether the row just consumed is a spreadsheet's "Total" with figures, and only empty rows follow.
bool is_total_at_foot(OpenFile& file, const Row& row, char delimiter);
inline constexpr const char* total_row = "a total at the foot";

/// "comma", "tab" and so on.
std::string delimiter_name(char delimiter);

/// A cell that Heed adds to a table. An apostrophe keeps a spreadsheet from taking it for a formula.
std::string added_cell(std::string_view text, Dialect dialect);

}  // namespace heed::datasets::files
