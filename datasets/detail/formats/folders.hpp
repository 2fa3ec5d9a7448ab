#pragma once

#include <heed/datasets/detail/io/archive.hpp>
#include <heed/datasets/read.hpp>

namespace heed::datasets::files {

bool is_folder(const std::string& path);

/// A folder per class with a file per text, in the order of their names. The labels are not yet counted.
/// `archive` has the files, if `path` is an archive.
Dataset<TextExample> read_folders(const std::string& path, const ReadOptions& options,
                                  Members* archive = nullptr);

/// Every file at any depth, even an empty one, with its path in the folder as its label.
Dataset<TextExample> read_every_file(const std::string& path, const ReadOptions& options, Members* archive);

}  // namespace heed::datasets::files
