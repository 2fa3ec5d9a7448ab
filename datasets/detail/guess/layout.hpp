#pragma once

#include <heed/datasets/detail/guess/columns.hpp>

// How a CSV or TSV file is laid out, as guessed from its first rows.
namespace heed::datasets::files {

/// The first rows of a file, read with one delimiter.
struct TableSample {
  Dialect dialect;
  std::vector<Row> rows;              // those that are not empty
  std::vector<std::size_t> starts;    // of each row, in lines ahead
  std::size_t width = 1;              // of the header, or else of most rows
  std::optional<std::size_t> header;  // the row that names columns by names that we know or were given
  double regularity = 0;              // the share of rows that have `width` cells
  bool has_labels = false;            // some column looks like labels
  bool has_short_labels = false;      // and they are single words

  /// The rows from `first` on that fit the width, cut or padded to it.
  std::vector<Cells> regular_rows(std::size_t first) const;
};

/// A sample with only its `rows` and `starts` filled in.
TableSample first_rows(OpenFile& file, Dialect dialect);
/// The number of cells that most rows have. There must be a row.
std::size_t commonest_width(std::span<const Row> rows);

inline constexpr std::string_view any_delimiter = ",;\t|@";

/// The sample under whichever of `delimiters` makes the best table.
TableSample sample_table(OpenFile& file, std::string_view delimiters);

struct TableLayout {
  Dialect dialect;
  std::size_t width = 0;        // any cells beyond must be empty
  std::size_t least_width = 0;  // without the nameless columns at the right
  std::vector<Cells> rows;      // the regular ones of the sample
  Cells header;                 // empty if there is none
  std::size_t title_lines = 0;  // lines above the table
};

/// Throws if the sample is ambiguous.
TableLayout lay_out(OpenFile& file, const TableSample& sample);

}  // namespace heed::datasets::files
