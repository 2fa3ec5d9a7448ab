#pragma once

#include <heed/datasets/detail/io/archive.hpp>

// Excel's .xlsx (ECMA-376): a zip archive of XML files. The cells' stored values are read, and dates are
// written as in ISO 8601.
namespace heed::datasets::files {

bool is_workbook(const Members& members);

struct Sheet {
  std::string description;
  std::string csv;  // with a byte-order mark, and a row for each of the sheet's
};

/// The sheet with this name or number, or else the first that is not hidden. `source` is the workbook's file,
/// whose limit on unpacking also holds for the result.
Sheet read_sheet(const Members& workbook, const std::string& wanted, const ByteSource& source);

}  // namespace heed::datasets::files
