#pragma once

#include <functional>
#include <heed/core/tensor.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace heed::datasets {

/// A row of `values` for each word, in the order of the file.
struct WordVectors {
  std::vector<std::string> words;
  Tensor values;  // [words, width]
};

namespace detail {
struct WordVectorOptions {
  /// As for LineReader.
  std::string encoding{};
  /// Whether to keep a word, given its row in the file, from 0. Without this all are kept.
  std::function<bool(std::string_view word, Index row)> keep{};
};
}  // namespace detail

/// Reads the text formats of GloVe (a word and its numbers on each line), and of word2vec and fastText (the
/// same after a line with the count and the width), perhaps gzipped. Throws with file:line if there is no
/// row, or one has another width or a value that is not a finite number.
WordVectors read_word_vectors(const std::string& path, const detail::WordVectorOptions& options = {});

}  // namespace heed::datasets
