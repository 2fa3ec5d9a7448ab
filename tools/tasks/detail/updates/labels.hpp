#pragma once

#include <heed/datasets/vocabulary.hpp>
#include <heed/tasks/detail/training/training_run.hpp>

// How an update keeps and extends its parent's labels.
namespace heed::tasks::detail {

/// Sorts alphabetically, or by value if all are whole numbers, since programs that read an export take output
/// k for the label k.
datasets::Vocabulary in_natural_order(std::vector<std::string> labels);

/// The new model's list `name`: the examples' labels, or in an update the parent's and then the new ones,
/// with a note of their numbers. Throws if the examples have none of the parent's, unless told to keep them.
datasets::Vocabulary labels_for(const TrainingRun& run, const datasets::Vocabulary& of_examples,
                                const std::string& name = "labels");

/// Throws, saying how the examples differ, and naming the two ways to go on.
[[noreturn]] void refuse_unclear_update(const TrainingRun& run, const std::string& difference);

/// Throws if most words of an update have tags that its parent lacks, unless told to keep the labels. Two tag
/// sets may share a tag by chance, and a word cannot have one of each. `tags` has their counts.
void refuse_other_tag_set(const TrainingRun& run, const datasets::Vocabulary& tags, const std::string& name);

/// Where a text may have several labels or spans, an old label that a file never uses either does not apply
/// or was not looked for.
struct LabelUse {
  Index texts;       // in the file
  Index old_labels;  // of the parent
  Index old_used;    // by the file
  bool adds_labels;

  /// Whether a label was not looked for. A file of corrections would use most labels, or else be largely
  /// about the one that the parent wrongly finds.
  bool overlooks(Index texts_where_parent_finds_it) const {
    return adds_labels || (2 * old_used <= old_labels && texts_where_parent_finds_it >= 10 &&
                           3 * texts_where_parent_finds_it < 2 * texts);
  }
};

/// Like "'a', 'b', 'c', ...".
std::string some_of(std::span<const std::string> labels);

}  // namespace heed::tasks::detail
