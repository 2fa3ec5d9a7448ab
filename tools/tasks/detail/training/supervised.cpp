#include <fmt/ranges.h>

#include <algorithm>
#include <heed/tasks/detail/task_names.hpp>
#include <heed/tasks/detail/training/corpus.hpp>
#include <heed/tasks/detail/training/fine_tuning.hpp>
#include <heed/tasks/detail/training/supervised.hpp>
#include <heed/tasks/detail/updates/labels.hpp>

namespace heed::tasks::detail {
namespace {

/// Keeps the encodings of the two scorings that the loop may end with: the highest, and the latest.
class DevEncodings {
 public:
  double score(Model& model, const std::function<double()>& scoring) {
    latest_ = model.encoded = std::make_shared<EncodedBatches>();
    latest_->fill_across_ranks(scoring);
    const double score = scoring();
    model.encoded = nullptr;
    ++since_highest_;
    if (highest_ == nullptr || score > highest_score_)
      std::tie(highest_, highest_score_, since_highest_) = std::tuple(latest_, score, 0);
    return score;
  }

  /// An empty one if that scoring came before the run was resumed.
  std::shared_ptr<EncodedBatches> of_best(const Archive& model) const {
    const Index since_best = std::ssize(model.integers("history/step")) - 1 - model.integer("history/best");
    if (latest_ != nullptr && since_best == 0) return latest_;
    return latest_ != nullptr && since_best == since_highest_ ? highest_ : std::make_shared<EncodedBatches>();
  }

 private:
  std::shared_ptr<EncodedBatches> latest_;
  std::shared_ptr<EncodedBatches> highest_;
  double highest_score_ = 0;
  Index since_highest_ = 0;
};

}  // namespace

SupervisedTraining::SupervisedTraining(TrainingRun& run, const datasets::PackedSentences& sentences,
                                       const datasets::Vocabulary& labels, const ExampleCounts& counts,
                                       Needs needs)
    : run(run), start_(make_starting_point(run.parent(), run)) {
  start_->needs = needs;
  start_->counts = counts;
  corpus = start_->index(sentences);
  relabel(corpus, labels);
  plan();
}

SupervisedTraining::SupervisedTraining(TrainingRun& run, const TextsToIndex& texts,
                                       const datasets::Vocabulary& labels, const ExampleCounts& counts)
    : run(run), start_(make_starting_point(run.parent(), run)) {
  start_->counts = counts;
  corpus = start_->index(texts.texts);
  if (texts.are_pairs) corpus.segments.resize(corpus.tokens.size());

  relabel(corpus, labels);
  plan();
}

void SupervisedTraining::plan() {
  if (corpus.lengths.total() == 0) throw Error("the training data has no text");
  hyperparameters = run.settle(start_->defaults(corpus));
  store(hyperparameters.fields(), description);
  description.merge(start_->describe(corpus, hyperparameters));
  description.merge(describe_model({{"labels", corpus.labels}}, {}, run.task()));
}

void SupervisedTraining::inherit(std::initializer_list<const char*> settings) {
  if (!run.updates()) return;
  for (const std::string name : settings) {
    if (const auto found = run.parent()->entries().find("config/" + name);
        found != run.parent()->entries().end())
      description.set(found->first, found->second);
  }
}

void SupervisedTraining::check_dev_labels(const datasets::Vocabulary& dev_labels) const {
  const auto is_known = [&](const std::string& label) { return corpus.labels.contains(label); };
  if (dev_labels.size() == 0 || std::ranges::any_of(dev_labels.entries(), is_known)) return;
  throw Error(
      "none of the dev set's labels ({}) occurs in the training data ({}); are they spelled differently, or "
      "in "
      "another column?",
      some_of(dev_labels.entries()), some_of(corpus.labels.entries()));
}

void SupervisedTraining::train(Model& model, Job job) {
  DevEncodings encodings;
  job.dev.score = [&](const Progress& progress) {
    return encodings.score(model, [&] { return job.score(progress).with_tie_break; });
  };
  job.dev.is_biased = is_partial_update;
  std::vector<optim::Group> groups = start_->prepare(model.parameters);
  groups.insert(groups.end(), job.groups.begin(), job.groups.end());
  const TrainingPlan plan{
      .hyperparameters = hyperparameters,
      .description = description,
      .dev = job.dev,
      .groups = std::move(groups),
      .run_settings = job.run_settings,
      .amend =
          [&](Archive& best) {
            model.encoded = encodings.of_best(best);
            if (job.amend) job.amend(best);
          },
      .conclude =
          [&](const Archive& finished, FinalScoring* scoring) {
            if (scoring != nullptr && precision_for_predicting(finished) == hyperparameters.precision())
              scoring->encoded = model.encoded;
            const std::optional<DevScore> score = job.conclude(finished, scoring);
            if (score) warn_if_failed(*score);
            return score;
          }};
  if (run.parent() != nullptr)
    copy_weights(*run.parent(), description, run.options().replace_labels, model.parameters);
  run.release_parent_weights();
  if (job.begin) job.begin();
  const Index window = model.backbone->window();
  if (hyperparameters.windows_apart) {
    set_windows_apart(corpus, window);
    if (job.characters) set_windows_apart(*job.characters, window);
  }
  const TrainingData data(corpus, job.characters ? &*job.characters : nullptr, hyperparameters, window,
                          run.options().seed);
  const auto loss = [&](const TrainingBatch& batch) {
    model.backbone->freeze_lowest(batch.frozen, model.parameters);
    return job.loss(batch);
  };
  run.train(model.parameters, data, loss, plan);
}

void SupervisedTraining::warn_if_failed(const DevScore& result) const {
  if (result.beats_baseline() || (run.updates() && result.items < hyperparameters.least_dev_items)) return;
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
