#include <heed/tasks/detail/classifier/few_examples.hpp>
#include <heed/tasks/detail/classifier/model.hpp>
#include <heed/tasks/detail/training/dev_split.hpp>
#include <heed/tasks/detail/updates/labels.hpp>

namespace heed::tasks::detail {
namespace {

void classifier_fine_tuning(const RecipeInput& input, const PretrainedFacts& facts,
                            SupervisedHyperparameters& learning) {
  if (!input.corpus.segments.empty()) return;
  const Index texts = input.corpus.lengths.size();
  const Id labels = input.corpus.labels.size();
  if (facts.is_sentence_encoder && are_few(texts, labels, input.run)) {
    learning.few_examples = true;
    learning.epochs =
        static_cast<int>(std::clamp(20 * std::pow(16 / static_cast<double>(texts), 0.25), 4.0, 20.0));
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

double accuracy_of(const std::vector<CalibrationRow>& rows, int part) {
  const auto is_right = [&](const CalibrationRow& row) {
    return std::ranges::max_element(row.logits[part]) - row.logits[part].begin() == row.label;
  };
  return static_cast<double>(std::ranges::count_if(rows, is_right)) / static_cast<double>(rows.size());
}

/// Weighs the network against the linear model, and fits the temperature.
void calibrate_classifier(ClassifierModel& model, const TextTraining& training, Archive& checkpoint) {
  std::vector<CalibrationRow> rows;
  for (EnsembleLogits& parts : training.held_out_answers(model)) {
    if (const Id label = model.labels.id(parts.example->labels[0]); label != no_label)
      rows.push_back({label, std::move(parts.logits)});
  }
  const Factors factors = training.calibrate_parts(model, rows);
  model.head.temperature = std::clamp(1 / factors[0], 0.05, 20.0);
  store(model.head.fields(), checkpoint);
  store_linear_model(model, factors[1] * model.head.temperature, checkpoint);
  if (!model.linear || rows.empty()) return;
  checkpoint.set("history/encoder_accuracy", accuracy_of(rows, 0));
  checkpoint.set("history/linear_accuracy", accuracy_of(rows, 1));
  if (!holds_bert(checkpoint)) return;
  // An export has the encoder alone.
  checkpoint.set("history/encoder_temperature", fit_temperature(std::move(rows)));
}

std::shared_ptr<const ClassifierModel> fit_classifier(TrainingRun& run, Examples examples, Examples dev) {
  const TrainingTexts texts(run, examples, dev, labels_for(run, labels_of(examples)),
                            load_model<ClassifierModel>);
  if (texts.labels.size() < 2)
    throw Error("a classifier needs two labels or more, and the training data has one");
  TextTraining training(run, texts, dev, TextTraining::Targets::labels,
                        {texts_from_scratch, classifier_fine_tuning});
  training.check_dev_labels(labels_of(dev));
  training.inherit(Temperature().fields());
  if (!training.hyperparameters.few_examples) training.cross_validate(fit_classifier);
  ClassifierModel model(training.description, run.parameters_options(training.hyperparameters));

  training.set_objective(
      model,
      [&](const Tensor& logits, const Ids& labels, const Ids& rows, const CrossEntropyOptions& scoring) {
        return texts.soft.loss(model.output, logits, {.labels = labels}, rows, scoring);
      },
      [&](std::size_t i, SvmProblem& problem) {
        problem.targets.push_back(model.labels.id(texts.all()[i].labels[0]));
      },
      [&](Archive& best) { calibrate_classifier(model, training, best); });
  if (training.hyperparameters.few_examples) {
    run.note("few examples a class: tuning the sentence encoder's own vectors");
    model.parameters.freeze("head");
    training.on_start = [&] {
      const OnProgress progress = run.progress("fitting the head", std::ssize(examples));
      const Tensor vectors = vectors_of(model, examples, progress);
      if (!training.calibrates_on_dev_set())
        training.cross_validated = cross_validate_head(model, examples, vectors, progress);
      fit_head(model, examples, vectors, progress);
    };
    training.dev.steps_between_scores =
        std::numeric_limits<int>::max();  // scoring takes far longer than an epoch
  }
  training.advice = "--class-weights if a label is rare, ";
  training.score = [&](const OnProgress& progress) {
    const Scorer scorer = model.score(dev, Input::raw, progress);
    return training.hyperparameters.class_weights ? scorer.macro_f1() : scorer.accuracy();
  };
  return training.train(model, [&](const ClassifierModel& saved, const OnProgress& progress) {
    return saved.evaluate(dev, Input::raw, progress);
  });
}

}  // namespace

std::shared_ptr<const ClassifierModel> train_classifier(Examples examples, Examples dev,
                                                        const TrainOptions& options) {
  if (examples.empty()) throw Error("the training data has no text");
  for (std::size_t i = 0; i < examples.size(); ++i) only_label(examples, i);
  TrainingRun run(classifier_name, options, fingerprint_of(examples));
  return with_dev_set(run, examples, dev, fit_classifier, !learns_from_few(examples, run));
}

FoldAudit audit_classifier(Examples train, Examples held_out, const TrainOptions& options) {
  const auto model = train_classifier(train, {}, options);
  Scorer scorer(model->labels);
  FoldAudit::Suspects suspects;
  model->predict_logits(views_of(held_out), options.input, [&](std::size_t i, std::span<float> logits) {
    const std::string& given = held_out[i].labels.at(0);
    const auto [best, probability] = model->head.likeliest(logits, 1).front();
    scorer.add(given, best, probability, [] { return Mistake(); });
    // A label is ranked by how little the model believes it (Northcutt et al., 2021).
    if (const Id label = model->labels.id(given); label != best)
      suspects.emplace_back(label == no_label ? 1e9 : -model->head.log_odds(logits, label),
                            mistake_in(held_out[i], given, model->labels[best], probability));
  });
  return {Report(report_of(scorer.result(), "texts")), {"accuracy", "macro_f1"}, std::move(suspects)};
}

}  // namespace heed::tasks::detail
