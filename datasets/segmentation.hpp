#pragma once

#include <heed/datasets/examples.hpp>
#include <span>
#include <string_view>

// Finding words in text without spaces, as a tagging task: each unit of the text begins a word (B), is in its
// middle (M), ends it (E) or is a word alone (S).
namespace heed::datasets {

/// The characters of `text` with their combining marks, but for white space. A run of digits, or of letters
/// of a script written with spaces, is one unit.
std::vector<std::string> segmentation_units(std::string_view text);

/// The units of `words` as tokens, tagged B, M, E or S.
TaggedSentence segmentation_example(std::span<const std::string> words);

/// Joins the units of `text` into words. A word ends at white space, after E or S, and before B or S, so any
/// sequence of tags gives words that hold every unit. Throws unless there is a tag for each unit.
std::vector<std::string> segment(std::string_view text, std::span<const std::string> tags);

}  // namespace heed::datasets
