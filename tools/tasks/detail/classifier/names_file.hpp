#pragma once

#include <heed/datasets/read.hpp>
#include <heed/tasks/classifier.hpp>

namespace heed::tasks::detail {

/// A label on each line, perhaps with a tab and its description; or a table with the columns "label" and
/// "description". Throws, with the file and line, if a description has no label.
std::vector<LabelName> read_label_names(const std::string& file, const datasets::ReadOptions& options);

}  // namespace heed::tasks::detail
