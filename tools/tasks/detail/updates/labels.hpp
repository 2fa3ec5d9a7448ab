#pragma once

#include <heed/datasets/vocabulary.hpp>
#include <heed/tasks/detail/training/training_run.hpp>

// What becomes of a parent's labels.
namespace heed::tasks::detail {

/// Alphabetical, but that whole numbers go by size: programs that read an export take output k for the label
/// k.
datasets::Vocabulary in_natural_order(std::vector<std::string> labels);

/// The new model's list `name`: the labels of the examples, or in an update the parent's and then the new
/// ones. It says how many it kept and added. Throws if the examples have none of the parent's, unless told to
/// keep them.
datasets::Vocabulary labels_for(const TrainingRun& run, const datasets::Vocabulary& of_examples,
                                const std::string& name = "labels");

/// Throws, saying how the examples differ, and naming the two ways to go on.
[[noreturn]] void refuse_unclear_update(const TrainingRun& run, const std::string& difference);

/// Where a text may have several labels or spans, an old label that a file never uses either does not apply
/// or was not looked for. The second is taken if the file brings new labels, or the parent finds the old one
/// often in it.
inline bool was_not_annotated(bool file_adds_labels, Index found_by_parent) {
  return file_adds_labels || found_by_parent >= 10;
}

/// Like "'a', 'b', 'c', ...".
std::string some_of(std::span<const std::string> labels);

}  // namespace heed::tasks::detail
