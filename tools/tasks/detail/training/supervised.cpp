#include <fmt/ranges.h>

#include <algorithm>
#include <heed/tasks/detail/backbones/pretrained/bert_checkpoint.hpp>
#include <heed/tasks/detail/heads/output_head.hpp>
#include <heed/tasks/detail/training/corpus.hpp>
#include <heed/tasks/detail/training/fine_tuning.hpp>
#include <heed/tasks/detail/training/supervised.hpp>
#include <heed/tasks/detail/updates/labels.hpp>

namespace heed::tasks::detail {
namespace {

/// The head that the options name; or else that of the run to resume, or of the model to update.
HeadConfig head_of(const TrainingRun& run, Id labels) {
  std::string name = run.options().head;
  if (name.empty() && run.stopped() != nullptr) name = restored<HeadConfig>(*run.stopped()).name;
  if (!run.updates()) return {name};
  HeadConfig inherited = restored<HeadConfig>(*run.parent());
  if ((!name.empty() && name != inherited.name) || (!inherited.name.empty() && labels != run.old_labels())) {
    throw Error(
        "{}: an update keeps the model's head, and a script's head cannot gain labels; replace_labels starts "
        "a new head on its backbone",
        run.options().from);
  }
  return inherited;
}

/// Keeps the encodings of the two scorings that the loop may end with: the highest, and the latest.
class DevEncodings {
 public:
  double score(BackboneModel& model, const std::function<double()>& scoring) {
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

SupervisedTraining::SupervisedTraining(TrainingRun& run, const TrainingExamples& examples,
                                       const Recipe& recipe)
    : Start((run.parent() != nullptr && holds_bert(*run.parent())
                 ? start_from_pretrained
                 : start_from_scratch)(run, examples, recipe)),
      run(run) {
  store(hyperparameters.fields(), description);

  description.merge(describe_model({{"labels", corpus.labels}}, {}, run.task()));
  store(head_of(run, corpus.labels.size()).fields(), description);
}

void SupervisedTraining::inherit(const Fields& settings) {
  if (!run.updates()) return;
  for (const ConfigField& setting : settings) {
    if (const auto found = run.parent()->entries().find(fmt::format("config/{}", setting.name));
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

void SupervisedTraining::train(BackboneModel& model, Job job) {
  DevEncodings encodings;
  job.dev.score = [&](const OnProgress& progress) {
    return encodings.score(model, [&] { return job.score(progress).with_tie_break; });
  };
  job.dev.is_biased = is_partial_update;
  if (word_vectors.defined())
    model.parameters.at("vectors/weight").value().assign(std::exchange(word_vectors, {}));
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
            if (score) warn_if_failed(*score, job.advice);
            return score;
          }};
  if (run.parent() != nullptr)
    copy_weights(*run.parent(), description, run.options().replace_labels, job.label_rows, model.parameters);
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

void SupervisedTraining::warn_if_failed(const DevScore& result, std::string_view advice) const {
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
      result.items < hyperparameters.least_dev_items ? ", which is too few to tell" : "", advice));
}

}  // namespace heed::tasks::detail
