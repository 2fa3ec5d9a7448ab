#pragma once

#include <heed/datasets/detail/io/archive.hpp>

// Excel's .xlsx (ECMA-376): a zip archive of XML files. Only the cells' stored values are read.
namespace heed::datasets::files {

inline bool is_workbook(const Members& members) {
  return members.contains("xl/workbook.xml");
}

struct Sheet {
  std::string description;
  std::string csv;  // with a byte-order mark, and a line for each row
};

/// The sheet with this name or number, or else the first that is not hidden. `source` is the workbook's file,
/// whose limit on unpacking also holds for the result.
Sheet read_sheet(const Members& workbook, const std::string& wanted, const ByteSource& source);

}  // namespace heed::datasets::files
