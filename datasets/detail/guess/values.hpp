#pragma once

#include <heed/datasets/read.hpp>

namespace heed::datasets::files {

/// Turns each example's one label into its value. Throws if one is no number, or the decimal mark is unclear.
void settle_values(Dataset<TextExample>& data, const ReadOptions& options);

}  // namespace heed::datasets::files
