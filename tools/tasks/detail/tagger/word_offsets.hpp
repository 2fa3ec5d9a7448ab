#pragma once

#include <heed/core/shape.hpp>
#include <heed/datasets/spans.hpp>
#include <span>
#include <string>
#include <vector>

namespace heed::tasks::detail {

/// Where a word stands in its text.
struct WordOffsets {
  std::size_t first_byte = 0;
  std::size_t end_byte = 0;
  Index begin = 0;  // in code points
  Index end = 0;
};

/// Finds each word in the text. Words that are spelled otherwise there, like "à le" for "au", share the text
/// up to the next word that is found.
std::vector<WordOffsets> offsets_of(std::span<const std::string> words, std::string_view text);

/// The words that have a blank line before them, the first aside.
std::vector<Index> paragraph_starts(std::span<const std::string> words, std::string_view text);
/// Cuts the spans that run across one of `starts`.
std::vector<datasets::TagSpan> cut_at(std::span<const Index> starts, std::vector<datasets::TagSpan> spans);

}  // namespace heed::tasks::detail
