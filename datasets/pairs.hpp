#pragma once

#include <heed/datasets/read.hpp>

// Both readers take `encoding` and `skip_invalid` from the options, and trim each side. A pair with one empty
// side throws an Error with file:line; one with two is skipped and counted.
namespace heed::datasets {

/// A text and what it should become, such as its translation.
struct TextPair {
  std::string source{};
  std::string target{};

  bool operator==(const TextPair&) const = default;
};

/// Reads a TSV file (or CSV, if the format or the file's name says so), with a pair in each row. The source
/// is in `text_column` and the target in `label_column`, by default those that a header names, or else
/// the first two. A column of ids is never chosen: it throws if the choice is unclear.
Dataset<TextPair> read_pairs(const std::string& path, const ReadOptions& options = {});

/// Reads two files whose lines belong together by number. Throws, with both counts, if one has more lines.
Dataset<TextPair> read_aligned(const std::string& source_path, const std::string& target_path,
                               const ReadOptions& options = {});

}  // namespace heed::datasets
