#pragma once

#include <heed/core/tensor.hpp>
#include <heed/datasets/read.hpp>

namespace heed::datasets {

/// What becomes of a cell that is empty, or says NA, NaN, ? or the like.
enum class MissingCells : unsigned char {
  refuse,    ///< an Error names its line and column
  skip_row,  ///< its row is left out
  mean,      ///< it gets the mean of the rest of its column
  nan,       ///< it is NaN, for the caller to fill
};

/// Whatever is left empty or 0 is guessed from the file.
struct NumericTableOptions {
  /// The columns to read, in this order: names from the header, or numbers counting from 1. Empty means all.
  std::vector<std::string> columns{};
  MissingCells missing = MissingCells::refuse;
  /// Leaves out a row whose numbers are all those of an earlier one, so that a random split does not leak.
  bool drop_duplicates = false;
  /// ' ' stands for any run of white space.
  char delimiter = 0;
  /// '.' or ','. The other one may then separate thousands.
  char decimal_mark = 0;
  std::optional<bool> header{};
  std::string encoding{};
};

struct NumericTable {
  Tensor values;  // [rows, columns]
  /// Of the columns read: from the header, or else their numbers in the file.
  std::vector<std::string> names;
  ReadSummary summary;
};

/// Reads a table of numbers from a text file, perhaps gzipped ("-" is standard input). Throws an Error with
/// file:line, the column and the cause, and if the file is empty.
NumericTable read_numeric_table(const std::string& path, const NumericTableOptions& options = {});

}  // namespace heed::datasets
