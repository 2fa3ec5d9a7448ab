#include <heed/tasks/detail/backbones/pretrained/pretrained.hpp>
#include <heed/tasks/detail/heads/output_head.hpp>
#include <heed/tasks/detail/prediction/encoded_batches.hpp>
#include <heed/tasks/detail/privacy/rare_words.hpp>
#include <heed/tasks/detail/training/corpus.hpp>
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

/// Keeps the backbone's dev outputs for the two states that the loop may end with: the best and the latest.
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

  /// The outputs for the weights that were kept; empty if they were scored before the run was resumed.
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

datasets::Corpus with_targets(datasets::Corpus corpus, const TrainingExamples& examples) {
  if (corpus.lengths.total() == 0) throw Error("the training data has no text");
  if (examples.are_pairs) corpus.segments.resize(corpus.tokens.size());
  relabel(corpus, examples.labels);
  return corpus;
}

datasets::Tokenizer word_rules(const TrainingRun& run, const std::function<datasets::Tokenizer(int)>& learn) {
  const Archive* stopped = run.stopped();
  const datasets::Tokenizer rules =
      stopped != nullptr && stopped->contains("vocabulary/tokenizer") ? word_rules_in(*stopped)
      : run.options().keep_private_data ? datasets::detail::with_masking(learn(1), false)
                                        : datasets::detail::with_masking(learn(least_texts));
  return run.options().input == Input::pretokenized ? rules.pretokenized() : rules;
}

SupervisedTraining::SupervisedTraining(TrainingRun& run, const TrainingExamples& examples,
                                       const Recipe& recipe)
    : BackboneSetup((run.parent() != nullptr && holds_bert(*run.parent())
                         ? start_from_pretrained
                         : start_from_scratch)(run, examples, recipe)),
      run(run) {
  // The scores must be those of a script's own parts, and its head gets one row for each text.
  HeadConfig head = head_of(run, corpus.labels.size());
  if (!head.name.empty() || description.contains("config/backbone")) hyperparameters.linear_cost = 0;
  if (!head.name.empty()) hyperparameters.token_weight = 0;
  store(hyperparameters.fields(), description);

  description.merge(describe_model({{"labels", corpus.labels}}, {}, run.task()));
  store(head.fields(), description);
}

void SupervisedTraining::inherit(const Fields& settings) {
  if (!run.updates()) return;
  for (const auto& entries = run.parent()->entries(); const ConfigField& setting : settings) {
    const auto found = entries.find(fmt::format("config/{}", setting.name));
    if (found != entries.end()) description.set(found->first, found->second);
  }
}

void SupervisedTraining::check_dev_labels(const datasets::Vocabulary& dev_labels) const {
  const auto is_known = [&](const std::string& label) { return corpus.labels.contains(label); };
  if (dev_labels.size() == 0 || std::ranges::any_of(dev_labels.entries(), is_known)) return;
  throw Error(
      "none of the dev set's labels ({}) occurs in the training data ({}); are they spelled differently, or "
      "in another column?",
      some_of(dev_labels.entries()), some_of(corpus.labels.entries()));
}

TrainingPlan SupervisedTraining::plan_for(BackboneModel& model) {
  const auto encodings = std::make_shared<DevEncodings>();
  dev.score = [&, encodings](const OnProgress& progress) {
    return encodings->score(model, [&] { return score(progress).with_tie_break; });
  };
  dev.keeps_last = dev.keeps_last || is_partial_update;
  const auto with_encodings = [&, encodings](Archive& best) {
    model.encoded = encodings->of_best(best);
    if (finalise) finalise(best);
  };
  return {hyperparameters, description, dev, groups, run_settings, with_encodings};
}

TrainingData SupervisedTraining::prepare(BackboneModel& model) {
  if (word_vectors.defined())
    model.parameters.at("vectors/weight").value().assign(std::exchange(word_vectors, {}));
  if (run.parent() != nullptr)
    copy_weights(*run.parent(), description, run.options().replace_labels, label_rows, model.parameters);
  run.release_parent_weights();
  if (on_start) on_start();

  loss = [&model, of_task = std::move(loss)](const TrainingBatch& batch) {
    model.backbone->freeze_lowest(batch.frozen, model.parameters);
    return of_task(batch);
  };
  const Index window = model.backbone->window();
  if (hyperparameters.windows_apart) {
    split_into_windows(corpus, window);
    if (characters) split_into_windows(*characters, window);
  }
  return {corpus, characters ? &*characters : nullptr, hyperparameters, window, run.options().seed};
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
      result.items < hyperparameters.least_dev_items ? ", which is too few to tell" : "", advice));
}

}  // namespace heed::tasks::detail
