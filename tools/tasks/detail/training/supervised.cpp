#include <fmt/ranges.h>

#include <algorithm>
#include <heed/tasks/detail/task_names.hpp>
#include <heed/tasks/detail/training/corpus.hpp>
#include <heed/tasks/detail/training/fine_tuning.hpp>
#include <heed/tasks/detail/training/supervised.hpp>

namespace heed::tasks::detail {
namespace {

std::string some_of(const datasets::Vocabulary& labels) {
  const auto shown = std::span(labels.entries()).first(std::min(labels.size(), 3));
  return fmt::format("'{:.40}'{}", fmt::join(shown, "', '"), labels.size() > 3 ? ", ..." : "");
}

}  // namespace

SupervisedTraining::SupervisedTraining(TrainingRun& run, const datasets::PackedSentences& sentences,
                                       Needs needs)
    : run(run), start_(make_starting_point(run.parent(), run)) {
  start_->needs = needs;
  corpus = start_->index(sentences);
  plan();
}

SupervisedTraining::SupervisedTraining(TrainingRun& run, const TextsToIndex& texts)
    : run(run), start_(make_starting_point(run.parent(), run)) {
  start_->generated = static_cast<Index>(texts.taught);
  corpus = start_->index(texts.texts);
  if (texts.are_pairs) corpus.segments.resize(corpus.tokens.size());
  if (texts.outputs) {
    corpus.labels = *texts.outputs;
    std::ranges::fill(corpus.targets, no_label);
  }
  plan();
}

void SupervisedTraining::plan() {
  const std::string_view task = run.task();
  if (corpus.lengths.total() == 0) throw Error("the training data has no text");
  hyperparameters = run.settle(start_->defaults(corpus));
  store(hyperparameters.fields(), description);
  description.merge(start_->describe(corpus, hyperparameters));
  if (run.parent() != nullptr && run.parent()->text("task") == task && task != regressor_task) {
    relabel(corpus, merged_labels(datasets::Vocabulary(list_in(*run.parent(), "labels")), corpus.labels));
  }
  description.merge(describe_model({{"labels", corpus.labels}}, {}, task));
}

void SupervisedTraining::check_dev_labels(const datasets::Vocabulary& dev_labels) const {
  const auto is_known = [&](const std::string& label) { return corpus.labels.contains(label); };
  if (dev_labels.size() == 0 || std::ranges::any_of(dev_labels.entries(), is_known)) return;
  throw Error(
      "none of the dev set's labels ({}) occurs in the training data ({}); are they spelled differently, or "
      "in "
      "another column?",
      some_of(dev_labels), some_of(corpus.labels));
}

void SupervisedTraining::train(Model& model, Job job) {
  job.dev.score = [&](const Progress& progress) { return job.score(progress).with_tie_break; };
  std::vector<optim::Group> groups = start_->prepare(model.parameters);
  groups.insert(groups.end(), job.groups.begin(), job.groups.end());
  const TrainingPlan plan{.hyperparameters = hyperparameters,
                          .description = description,
                          .dev = job.dev,
                          .groups = std::move(groups),
                          .run_settings = job.run_settings,
                          .amend = job.amend,
                          .conclude = [&](const Archive& finished, const Progress* scoring) {
                            const std::optional<DevScore> score = job.conclude(finished, scoring);
                            if (score) warn_if_failed(*score);
                            return score;
                          }};
  if (run.parent() != nullptr) copy_weights(*run.parent(), description, model.parameters);
  run.release_parent_weights();
  if (job.begin) job.begin();
  const Index window = model.backbone->window();
  if (hyperparameters.windows_apart) {
    set_windows_apart(corpus, window);
    if (job.characters) set_windows_apart(*job.characters, window);
  }
  const TrainingData data(corpus, job.characters ? &*job.characters : nullptr, hyperparameters, window,
                          run.options().seed);
  run.train(model.parameters, data, job.loss, plan);
}

void SupervisedTraining::warn_if_failed(const DevScore& result) const {
  if (result.beats_baseline()) return;
  if (result.is_correlation) {
    return run.warn(
        fmt::format("the model may have learned nothing: its dev {} of {:.2f} is not clearly above "
                    "0, on a dev set of {}. Check that the right columns were read ('heed data' shows them); "
                    "then try more data, or --from a pre-trained model",
                    result.name, result.value, result.items));
  }
  run.warn(fmt::format(
      "the model may have learned nothing: its dev {} of {:.1f}% is not clearly above the majority "
      "baseline of {:.1f}%, on a dev set of {}{}. Check that the right columns were read ('heed data' shows "
      "them); then try more data, a larger --dev, more --epochs, another --learning-rate, {}or --from a "
      "pre-trained model",
      result.name, 100 * result.value, 100 * result.baseline, result.items,
      result.items < hyperparameters.least_dev_items ? ", which is too few to tell" : "",
      description.text("task") == multi_label_task || start_->needs == Needs::trees
          ? ""
          : "--class-weights if a label is rare, "));
}

}  // namespace heed::tasks::detail
