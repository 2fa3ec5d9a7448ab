#pragma once

#include <heed/autograd/checkpoint.hpp>
#include <heed/autograd/ops.hpp>
#include <heed/datasets/examples.hpp>
#include <heed/datasets/vocabulary.hpp>
#include <heed/tasks/detail/training/training_run.hpp>

// Distilling (Hinton et al., 2015): a teacher answers for unlabelled text, and a model learns from its
// answers as from its own labels.
namespace heed::tasks::detail {

/// What a teacher has said.
struct Taught {
  std::size_t count = 0;  // of examples; they follow the labelled ones
  std::vector<std::string> labels{};
  std::vector<float> answers{};  // `[texts or words, labels]`: probabilities, or a value
  Settings run_settings{};       // what a resumed run must share

  /// Row `i` of the answers, in the order of `own` labels, which must have the teacher's.
  void copy_answer(std::size_t i, const std::vector<Id>& own, float* row) const;
  std::vector<Id> ids_in(const datasets::Vocabulary& own) const;
};

/// The set-up of a teacher, for any task.
class Teacher {
 public:
  /// Throws if only one of the teacher and its text is given, the options ask for class weights, or the
  /// teacher is for another task. `dev_texts` are left out of the unlabelled ones, or the dev score would
  /// flatter.
  Teacher(const TrainingRun& run, const std::vector<std::string>& dev_texts);

  bool is_absent() const { return checkpoint.entries().empty(); }
  /// Spells the teacher's labels as the training data does, into `taught.labels`. They go by name, whatever
  /// the case; or by place, if the training data has the labels 0, 1, 2 and so on. Throws if neither fits.
  void match_labels(const datasets::Vocabulary& training);
  Progress progress() const { return run_.progress("asking the teacher", std::ssize(texts)); }

  Archive checkpoint;
  std::vector<datasets::TextExample> texts;
  Taught taught;

 private:
  const TrainingRun& run_;
};

/// Cross-entropy against labels' ids, and against the teacher's probabilities for the ids that follow those.
class TaughtLoss {
 public:
  TaughtLoss(const Taught& taught, const datasets::Vocabulary& labels)
      : taught_(&taught), ids_(taught.ids_in(labels)) {}

  Tensor operator()(const Tensor& logits, const Ids& targets, const CrossEntropyOptions& scoring) const;

 private:
  const Taught* taught_;
  std::vector<Id> ids_;
};

}  // namespace heed::tasks::detail
