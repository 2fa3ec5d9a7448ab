#pragma once

#include <heed/datasets/detail/formats/rows.hpp>
#include <heed/datasets/numeric_table.hpp>

// How a table of numbers is laid out, as told from its first rows.
namespace heed::datasets::files {

struct NumericLayout {
  char delimiter = ',';
  char decimal_mark = 0;             // 0 if no number has shown it yet
  std::size_t width = 0;             // cells that a row must have; any beyond must be empty
  Cells header;                      // empty if there is none
  std::vector<std::size_t> columns;  // those to read
};

/// `peek_row`, where the delimiter ' ' stands for any run of white space.
Row peek_numeric_row(OpenFile& input, std::size_t ahead, char delimiter);

/// Consumes the title and the header. Throws if the sample is empty or ambiguous, or lacks a column.
NumericLayout lay_out_numbers(OpenFile& input, const NumericTableOptions& options);

}  // namespace heed::datasets::files
