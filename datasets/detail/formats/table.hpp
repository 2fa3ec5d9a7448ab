#pragma once

#include <heed/datasets/detail/formats/rows.hpp>
#include <heed/datasets/detail/formats/value.hpp>
#include <heed/datasets/records.hpp>

namespace heed::datasets::files {

struct TableRow {
  Values values;       // one for each column, unless the row is to be skipped
  std::string source;  // only if the goal is records
  std::size_t line = 0;
  const char* skip = nullptr;  // why it holds no data
};

/// Rows of values in columns, from delimited text, a workbook or JSON. It knows nothing of what they mean.
class Table {
 public:
  virtual ~Table() = default;

  virtual bool has_more() = 0;
  /// Consumes a row, even if it throws Malformed.
  virtual void read(TableRow& row) = 0;
  /// For the summary.
  virtual std::string describe(std::size_t column) const = 0;

  // As in detail::RecordStream.
  virtual std::string header(const Cells& /*added*/) const { return {}; }
  virtual std::string with_fields(std::string_view source,
                                  const std::vector<detail::Field>& fields) const = 0;

  Cells names{""};             // of the columns; empty where one has none
  std::vector<Values> sample;  // the first rows, which `read` has yet to give
  Values late_members;         // of the last record read: those that the sample lacked
  bool keeps_spaces = false;   // cells are not trimmed, because offsets count those spaces
};

std::unique_ptr<Table> delimited_table(OpenFile& file, Format format);
std::unique_ptr<Table> json_table(OpenFile& file);

}  // namespace heed::datasets::files
