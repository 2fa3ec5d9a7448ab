#pragma once

#include <heed/datasets/read.hpp>

// One label may be spelled in several ways: "Positive" and "positive ", "1" and "1.0".
namespace heed::datasets::files {

/// What the spellings of one label have in common.
std::string label_key(const std::string& label);

/// Whether a cell among numbers stands for one that is missing: empty, "NaN", "n/a", "#DIV/0!" and the like.
bool means_missing(std::string_view cell);

/// Gives each label one spelling, and fills in the summary's counts.
void settle_labels(Dataset<TaggedSentence>& data, const ReadOptions& options);
void settle_labels(Dataset<LabelledText>& data, const ReadOptions& options);

}  // namespace heed::datasets::files
