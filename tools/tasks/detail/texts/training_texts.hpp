#pragma once

#include <heed/tasks/detail/texts/model.hpp>
#include <heed/tasks/detail/training/recipe.hpp>
#include <heed/tasks/detail/training/soft_targets.hpp>
#include <heed/tasks/detail/updates/rehearsal.hpp>
#include <set>

namespace heed::tasks::detail {

bool has_pairs(Examples examples);
/// See `in_natural_order`.
datasets::Vocabulary labels_of(Examples examples);

/// All that a model of whole texts learns from: the user's examples, a teacher's, and an update's rehearsal.
class TrainingTexts {
 public:
  using Load = std::function<std::shared_ptr<const TextModel>(const Archive&)>;

  /// `load` makes the task's model of a teacher or a parent.
  TrainingTexts(const TrainingRun& run, Examples own, Examples dev, datasets::Vocabulary labels,
                const Load& load, bool has_several_labels = false);

  /// In the order of `counts`. A distilled or rehearsed example has the model's likeliest answer.
  Examples all() const { return extended_.empty() ? own : extended_; }
  /// What the next update needs.
  void store_rehearsal(Archive& model) const;

  Examples own;
  datasets::Vocabulary labels;
  ExampleCounts counts;
  SoftTargets soft;  // a row for each example after the labelled ones
  bool teacher_lacks_labels = false;
  /// With several labels a text, a new label may apply to a generated text. So it is not rehearsed, provided
  /// that the examples show where it does not apply.
  std::set<Id> unrehearsed;
  Settings run_settings;

 private:
  void repeat_scarce_examples(Id old_labels, std::size_t rehearsed, bool has_several_labels);
  void ask_teacher(const TrainingRun& run, Examples dev, const Load& load);
  void ask_parent(const TrainingRun& run, const TextModel& parent, std::vector<datasets::TextExample> texts);
  void append(std::vector<datasets::TextExample> more);

  std::vector<datasets::TextExample> extended_;
  std::optional<Rehearsal> rehearsal_;
};

}  // namespace heed::tasks::detail
