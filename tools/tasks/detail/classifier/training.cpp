#include <heed/tasks/detail/classifier/calibrator.hpp>
#include <heed/tasks/detail/classifier/evaluation.hpp>
#include <heed/tasks/detail/classifier/few_examples.hpp>
#include <heed/tasks/detail/classifier/label_names.hpp>
#include <heed/tasks/detail/training/dev_split.hpp>
#include <heed/tasks/detail/updates/labels.hpp>

namespace heed::tasks::detail {
namespace {

ScratchDefaults classifier_from_scratch(const RecipeInput& input) {
  ScratchDefaults defaults = texts_from_scratch(input);
  const Index texts = input.corpus.lengths.size();
  const Index labels = input.corpus.labels.size();
  const bool are_intents = labels > 10 && texts >= 20 * labels && input.corpus.lengths.total() < 50 * texts &&
                           input.corpus.segments.empty() && input.counts.distilled == 0;
  if (!are_intents || input.run.parent() != nullptr) return defaults;
  // Among many classes of short texts, most words fit several classes and one word may decide. The guards
  // against overfitting blur that word, which costs accuracy and hides the texts of an unknown class.
  SupervisedHyperparameters& learning = defaults.learning;
  learning.smoothing = learning.token_weight = 0;
  learning.adversarial /= 2;
  learning.linear_cost *= 3;
  return defaults;
}

void classifier_fine_tuning(const RecipeInput& input, const PretrainedFacts& facts,
                            SupervisedHyperparameters& learning) {
  if (!input.corpus.segments.empty()) return;
  const Index texts = input.corpus.lengths.size();
  const Id labels = input.corpus.labels.size();
  if (facts.is_sentence_encoder && are_few(texts, labels, input.run)) {
    learning.few_examples = true;
    learning.epochs =
        static_cast<int>(std::clamp(20 * std::pow(16 / static_cast<double>(texts), 0.25), 4.0, 20.0));
    if (follows_names(input.run)) {
      std::vector<float> counts(labels);
      for (const Id label : input.corpus.targets) ++counts.at(label);
      const float readiness = readiness_of(counts);
      learning.epochs = rounded(learning.epochs * double{readiness}, 1);
      learning.learning_rate *= std::min(1.0F, 4 * readiness);
    }
    learning.batch_tokens = std::max(learning.batch_tokens, 640);
    return;
  }
  // At the encoder's learning rate, a head with many classes would not converge before the run ends.
  if (labels > 5) learning.head_rate_factor = std::min(static_cast<float>(labels), 50.0F);
  // As from scratch, a linear model reads long texts better than a small encoder does.
  const bool are_long = facts.words > 150 * static_cast<double>(texts);
  if ((are_long || (input.run.updates() && input.run.parent()->contains("linear"))) && labels <= 1'000)
    learning.linear_cost = 1;
  if (are_long) {
    // In short windows, a batch has the labels of many texts. With two or three, the loss stays at chance.
    learning.window = 128;
    learning.batch_tokens = static_cast<int>(std::clamp(facts.words / 50, 64.0, 2048.0));
  }
  // Gradual freezing is only for large encoders here: it costs smaller ones a little, and taggers 0.4 points.
  if (facts.words <= 50'000 || facts.layers < 12 || input.run.options().frozen_layers) return;
  learning.frozen_by_end = 0.9F;
  // Long texts take hours, and have too few labels for their words to improve the lower layers.
  if (are_long) learning.frozen_at_start = 0.5F;
}

void names_fine_tuning(const RecipeInput& /*input*/, const PretrainedFacts& /*facts*/,
                       SupervisedHyperparameters& learning) {
  learning.few_examples = true;
  learning.epochs = 2;
  learning.batch_tokens = std::max(learning.batch_tokens, 640);
}

std::shared_ptr<const ClassifierModel> fit_classifier(TrainingRun& run, Examples examples, Examples dev);

/// `centres` is absent unless the examples come from the labels' names.
std::shared_ptr<const ClassifierModel> fit_examples_or_names(TrainingRun& run, Examples examples,
                                                             Examples dev, const Tensor& centres) {
  const TrainingTexts texts(run, examples, dev, labels_for(run, labels_of(examples)),
                            load_model<ClassifierModel>);
  if (texts.labels.size() < 2)
    throw Error("a classifier needs two labels or more, and the training data has one");
  TextTraining training(
      run, texts, dev, TextTraining::Targets::labels,
      {classifier_from_scratch, centres.defined() ? names_fine_tuning : classifier_fine_tuning});
  store(NamesConfig{centres.defined()}.fields(), training.description);
  training.check_dev_labels(labels_of(dev));
  Calibrator calibrator(training, texts, dev);
  if (!training.hyperparameters.few_examples)
    training.cross_validate(fit_classifier, [&] { return calibrator.needs_more_answers(); });
  ClassifierModel model(training.description, run.parameters_options(training.hyperparameters));

  training.set_objective(
      model,
      [&](const Tensor& logits, const Ids& labels, const Ids& rows, const CrossEntropyOptions& scoring) {
        return texts.soft.loss(model.output, logits, {.labels = labels}, rows, scoring);
      },
      [&](std::size_t i, SvmProblem& problem) {
        problem.targets.push_back(model.labels.id(texts.all()[i].labels[0]));
      },
      [&](Archive& best) {
        calibrator.fit(model);
        calibrator.store(model, best);
        if (centres.defined()) SeenTexts().store(best);  // so that any examples make a full update
      });
  if (training.hyperparameters.few_examples)
    tune_under_probe(model, training, examples, centres, calibrator.sharpening);
  if (!run.options().class_weights) training.advice = "--class-weights if a label is rare, ";
  // Beside the linear model, an early network scores about as well as a late one, so the highest score would
  // be chosen by noise. The default epochs end before the network overfits.
  if (run.parent() == nullptr && training.hyperparameters.linear_cost > 0 && !run.options().epochs &&
      !run.began_in_0_2())
    training.dev.keeps_last = true;
  // Each dev score is that of the model as it would be saved.
  training.score = [&](const OnProgress& progress) {
    if (!run.began_in_0_2()) calibrator.fit(model);
    const Scorer scorer = model.score(dev, Input::raw, progress);
    return calibrator.scores_by_macro_f1() ? scorer.macro_f1() : scorer.accuracy();
  };
  return training.train(model, [&](const ClassifierModel& saved, const OnProgress& progress) {
    return evaluate(saved, dev,
                    {.threshold = saved.rule.threshold, .by_macro_f1 = calibrator.scores_by_macro_f1()},
                    progress);
  });
}

std::shared_ptr<const ClassifierModel> fit_classifier(TrainingRun& run, Examples examples, Examples dev) {
  return fit_examples_or_names(run, examples, dev, {});
}

}  // namespace

std::shared_ptr<const ClassifierModel> train_classifier(Examples examples, Examples dev,
                                                        const TrainOptions& options) {
  if (examples.empty()) throw Error("the training data has no text");
  for (std::size_t i = 0; i < examples.size(); ++i) only_label(examples, i);
  TrainingRun run(classifier_name, options, fingerprint_of(examples));
  return with_dev_set(run, examples, dev, fit_classifier, !learns_from_few(examples, run));
}

std::shared_ptr<const ClassifierModel> train_classifier_from_names(Examples descriptions, Examples dev,
                                                                   TrainOptions options) {
  if (!options.teacher.empty() || !options.head.empty())
    throw Error("a classifier from the names of its labels takes neither a teacher nor a script's head");
  if (dev.empty() && (options.target_accuracy || options.class_weights))
    throw Error("thresholds are fitted on labelled texts, so with the names of labels they need --dev");
  const std::vector<std::uint64_t> hashes = datasets::detail::text_hashes(dev);
  const std::set held_out(hashes.begin(), hashes.end());
  std::vector<datasets::TextExample> unlabelled;
  std::ranges::copy_if(
      std::exchange(options.unlabelled, {}), std::back_inserter(unlabelled),
      [&](const auto& example) { return !held_out.contains(datasets::detail::text_hash(example)); });

  TrainingRun run(classifier_name, options,
                  fingerprint_of(descriptions) ^ Random(fingerprint_of(unlabelled)).next());
  const Tensor centres = find_centres(run, descriptions, unlabelled);
  if (dev.empty()) run.note("no --dev: nothing is scored, and the probabilities are only roughly calibrated");
  return fit_examples_or_names(run, descriptions, dev, centres);
}

FoldAudit audit_classifier(Examples train, Examples held_out, const TrainOptions& options) {
  const auto model = train_classifier(train, {}, options);
  FoldAudit::Suspects suspects;
  model->predict_logits(views_of(held_out), options.input, [&](std::size_t i, std::span<float> logits) {
    const std::string& given = held_out[i].labels.at(0);
    const auto [best, probability] = model->head.likeliest(logits, 1).front();
    // A label is ranked by how little the model believes it (Northcutt et al., 2021).
    if (const Id label = model->labels.id(given); label != best)
      suspects.emplace_back(label == no_label ? 1e9 : -model->head.log_odds(logits, label),
                            mistake_in(held_out[i], given, model->labels[best], probability));
  });
  return {
      evaluate(*model, held_out, {.input = options.input}), {"accuracy", "macro_f1"}, std::move(suspects)};
}

}  // namespace heed::tasks::detail
