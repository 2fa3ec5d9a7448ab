#pragma once

#include <heed/autograd/checkpoint.hpp>
#include <heed/datasets/examples.hpp>
#include <heed/datasets/vocabulary.hpp>
#include <heed/tasks/detail/training/training_run.hpp>

// Distillation (Hinton et al., 2015): a teacher's probabilities for unlabelled text are soft targets, which a
// model learns beside its own labels.
namespace heed::tasks::detail {

/// A teacher's checkpoint and unlabelled texts, for any task.
class Teacher {
 public:
  /// Throws if only one of the teacher and its text is given, the options ask for class weights, or the
  /// teacher is for another task. Texts whose hashes are in `dev` are left out, to keep the dev score fair.
  Teacher(const TrainingRun& run, const std::vector<std::uint64_t>& dev);

  bool is_absent() const { return checkpoint.entries().empty(); }
  /// The ids in `labels` of the teacher's labels. They are matched by name, whatever the case; or by index,
  /// if the training data has the labels 0, 1, 2 and so on. Throws if neither fits.
  std::vector<Id> ids_in(const datasets::Vocabulary& labels) const;
  OnProgress progress() const { return run_.progress("asking the teacher", std::ssize(texts)); }

  Archive checkpoint;
  std::vector<datasets::TextExample> texts;
  Settings run_settings;  // what a resumed run must share

 private:
  const TrainingRun& run_;
};

}  // namespace heed::tasks::detail
