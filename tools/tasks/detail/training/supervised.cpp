#include <fmt/ranges.h>

#include <algorithm>
#include <heed/core/ranks.hpp>
#include <heed/tasks/detail/task_names.hpp>
#include <heed/tasks/detail/training/corpus.hpp>
#include <heed/tasks/detail/training/fine_tuning.hpp>
#include <heed/tasks/detail/training/supervised.hpp>
#include <heed/tasks/model_files.hpp>

namespace heed::tasks::detail {
namespace {

/// Of the unlabelled texts, only their number matters from here on.
TrainOptions with_taught(TrainOptions options, std::size_t taught) {
  options.unlabelled = options.unlabelled.first(taught);
  return options;
}

std::string some_of(const datasets::Vocabulary& labels) {
  const auto shown = std::span(labels.entries()).first(std::min(labels.size(), 3));
  return fmt::format("'{:.40}'{}", fmt::join(shown, "', '"), labels.size() > 3 ? ", ..." : "");
}

}  // namespace

SupervisedTraining::SupervisedTraining(const char* task, const TrainOptions& options,
                                       const datasets::PackedSentences& sentences, Needs needs)
    : run(task, options), base_(read_base()), start_(make_starting_point(base(), run)) {
  start_->needs = needs;
  corpus = start_->index(sentences);
  plan(task);
}

SupervisedTraining::SupervisedTraining(const char* task, const TrainOptions& options,
                                       const TextsToIndex& texts)
    : run(task, with_taught(options, texts.taught)),
      base_(read_base()),
      start_(make_starting_point(base(), run)) {
  corpus = start_->index(texts.texts);
  if (texts.are_pairs) corpus.segments.resize(corpus.tokens.size());
  if (texts.outputs) {
    corpus.labels = *texts.outputs;
    std::ranges::fill(corpus.targets, no_label);
  }
  plan(task);
}

std::optional<Archive> SupervisedTraining::read_base() {
  const TrainOptions& options = run.options();
  if (options.from.empty()) return std::nullopt;
  if (!options.vectors.empty()) throw Error("word vectors cannot be added to a model that is fine-tuned");
  Archive base = read_model(options.from);
  run.starts_from(base.group("parameters"));
  return base;
}

void SupervisedTraining::plan(const char* task) {
  if (corpus.lengths.total() == 0) throw Error("the training data has no text");
  hyperparameters = run.settle(start_->defaults(corpus));
  store(hyperparameters.fields(), description);
  description.merge(start_->describe(corpus, hyperparameters));
  if (base_ && base_->text("task") == task && task != std::string_view(regressor_task)) {
    relabel(corpus, merged_labels(datasets::Vocabulary(list_in(*base_, "labels")), corpus.labels));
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

Archive SupervisedTraining::train(Model& model, Job job) {
  job.dev.score = [&](const Progress& progress) { return job.score(progress).with_tie_break; };
  std::vector<optim::Group> groups = start_->prepare(model.parameters);
  groups.insert(groups.end(), job.groups.begin(), job.groups.end());
  const TrainingPlan plan{.hyperparameters = hyperparameters,
                          .description = description,
                          .dev = job.dev,
                          .groups = std::move(groups),
                          .run_settings = job.run_settings,
                          .amend = job.amend};
  if (base_) {
    copy_weights(*base_, description, model.parameters);
    base_->erase("parameters");  // too large to keep through the run
  }
  if (job.begin) job.begin();
  const Index window = model.backbone->window();
  if (hyperparameters.windows_apart) {
    set_windows_apart(corpus, window);
    if (job.characters) set_windows_apart(*job.characters, window);
  }
  const TrainingData data(corpus, job.characters ? &*job.characters : nullptr, hyperparameters, window,
                          run.options().seed);
  Archive best = run.train(model.parameters, data, job.loss, plan);
  if (job.dev.items > 0 && run.options().verbose && this_rank() == 0) {
    warn_if_failed(job.score(run.progress("scoring the dev set", job.dev.examples)));
  }
  return best;
}

void SupervisedTraining::warn_if_failed(const DevScore& result) const {
  if (result.beats_baseline()) return;
  if (result.is_correlation) {
    return run.note(
        fmt::format("warning: the model may have learned nothing: its dev {} of {:.2f} is not clearly above "
                    "0, on a dev set of {}. Check that the right columns were read ('heed data' shows them); "
                    "then try more data, or --from a pre-trained model",
                    result.name, result.value, result.items));
  }
  run.note(fmt::format(
      "warning: the model may have learned nothing: its dev {} of {:.1f}% is not clearly above the majority "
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
