#pragma once

#include <heed/datasets/read.hpp>

namespace heed::datasets {

/// The cells of some columns, row by row, from CSV, TSV, JSON or a workbook ("-" is standard input).
/// `columns` are header names, JSON keys, or numbers counting from 1. Errors give file:line and the cause.
Dataset<std::vector<std::string>> read_columns(const std::string& path,
                                               const std::vector<std::string>& columns,
                                               const ReadOptions& options = {});

}  // namespace heed::datasets
