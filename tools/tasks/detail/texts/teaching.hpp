#pragma once

#include <heed/tasks/detail/texts/training.hpp>
#include <heed/tasks/detail/training/dev_split.hpp>
#include <set>

namespace heed::tasks::detail {

/// The examples to learn from: the labelled ones, and then those that a teacher has answered, if there is
/// one.
class TaughtExamples {
 public:
  /// `answer(model, logits, labels, example)` fills in the example, and returns the teacher's full answer.
  template <class TaskModel>
  static TaughtExamples of(const TrainingRun& run, Examples labelled, Examples dev, const auto& answer) {
    const TrainOptions& options = run.options();
    std::vector<std::string> dev_texts;
    for (const auto& example : options.teacher.empty() ? dev.first(0) : dev)
      dev_texts.push_back(example.text + example.pair);
    Teacher teacher(run, dev_texts);
    TaughtExamples result(labelled);
    if (teacher.is_absent()) return result;
    const auto has_pair = [](const auto& example) { return !example.pair.empty(); };
    if (std::ranges::any_of(labelled, has_pair) != std::ranges::any_of(teacher.texts, has_pair)) {
      throw Error("the unlabelled text must come in pairs if the training data does, and only then");
    }
    if (const datasets::Vocabulary labels = labels_of(labelled); labels.size() > 0)
      teacher.match_labels(labels);
    const auto model = load_model<TaskModel>(teacher.checkpoint);
    if (model->reads_pairs != std::ranges::any_of(labelled, has_pair) &&
        teacher.checkpoint.contains("history")) {
      throw Error("{}: the teacher learned from {}, unlike the training data", options.teacher,
                  model->reads_pairs ? "pairs" : "single texts");
    }
    const auto keep = [&](std::size_t i, std::span<float> logits) {
      for (const double part : answer(*model, logits, teacher.taught.labels, teacher.texts[i]))
        teacher.taught.answers.push_back(static_cast<float>(part));
    };
    model->predict_logits(views_of(teacher.texts), options.input, keep, teacher.progress());
    result.taught = std::move(teacher.taught);
    result.both_.assign(labelled.begin(), labelled.end());
    std::ranges::move(teacher.texts, std::back_inserter(result.both_));
    return result;
  }

  /// In alphabetical order.
  static datasets::Vocabulary labels_of(Examples examples) {
    std::set<std::string> labels;
    for (const auto& example : examples) labels.insert(example.labels.begin(), example.labels.end());
    return datasets::Vocabulary({labels.begin(), labels.end()}, datasets::Vocabulary::Unknown::no);
  }

  Examples all() const { return both_.empty() ? labelled_ : both_; }

  Taught taught;

 private:
  explicit TaughtExamples(Examples labelled) : labelled_(labelled) {}

  Examples labelled_;
  std::vector<datasets::TextExample> both_;
};

}  // namespace heed::tasks::detail
