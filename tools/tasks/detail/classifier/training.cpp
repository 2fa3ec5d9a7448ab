#include <heed/tasks/detail/classifier/few_examples.hpp>
#include <heed/tasks/detail/classifier/model.hpp>
#include <heed/tasks/detail/texts/teaching.hpp>

namespace heed::tasks::detail {
namespace {

double accuracy_of(const std::vector<CalibrationRow>& rows, int part) {
  const auto is_right = [&](const CalibrationRow& row) {
    return std::ranges::max_element(row.logits[part]) - row.logits[part].begin() == row.label;
  };
  return static_cast<double>(std::ranges::count_if(rows, is_right)) / static_cast<double>(rows.size());
}

/// Gives the best network its linear model and its temperature, in `model` and in `checkpoint`.
void finish_classifier(ClassifierModel& model, const TextTraining& training, Examples examples, Examples dev,
                       Archive& checkpoint) {
  training.fit_linear_model(model, {}, [&](std::size_t i, SvmProblem& problem) {
    problem.targets.push_back(model.labels.id(examples[i].labels[0]));
  });
  std::vector<CalibrationRow> rows;
  for (PartsOfAnswer& parts : training.parts_on(model, dev)) {
    if (const Id label = model.labels.id(parts.example->labels[0]); label != no_label)
      rows.push_back({label, std::move(parts.logits)});
  }
  const Factors factors = calibrate_parts(rows, model.linear.has_value(),
                                          training.run.progress("calibrating", most_calibration_steps));
  model.head.temperature = std::clamp(1 / factors[0], 0.05, 20.0);
  checkpoint.set("config/temperature", model.head.temperature);
  store_linear_model(model, factors[1] * model.head.temperature, checkpoint);
  if (!model.linear || rows.empty()) return;
  checkpoint.set("history/encoder_accuracy", accuracy_of(rows, 0));
  checkpoint.set("history/linear_accuracy", accuracy_of(rows, 1));
}

std::shared_ptr<const ClassifierModel> fit_classifier(TrainingRun& run, Examples examples, Examples dev) {
  const auto teach = [](const ClassifierModel& teacher, std::span<const float> logits,
                        const std::vector<std::string>& labels, datasets::TextExample& example) {
    example.labels = {labels[teacher.head.likeliest(logits, 1).front().label]};
    return probabilities(logits, teacher.head.temperature);
  };
  const auto data = TaughtExamples::of<ClassifierModel>(run, examples, dev, teach);
  TextTraining training(run, data.all(), data.taught);
  if (training.corpus.labels.size() < 2)
    throw Error("a classifier needs two labels or more, and the training data has one");
  training.check_dev_labels(TaughtExamples::labels_of(dev));
  ClassifierModel model(training.description, training.run.parameters_options(training.hyperparameters));

  SupervisedTraining::Job job = training.job_for(model, dev, TaughtLoss(data.taught, model.labels));
  if (training.hyperparameters.few_examples) {
    training.run.note("few examples a class: tuning the sentence encoder's own vectors");
    model.parameters.freeze("head");
    job.begin = [&] {
      fit_head(model, examples, training.run.progress("fitting the head", std::ssize(examples)));
    };
    job.dev.steps_between_scores = std::numeric_limits<int>::max();  // an epoch is far shorter than a score
  }
  job.score = [&](const Progress& progress) {
    const Scorer scorer = model.score(dev, Input::raw, progress);
    return training.hyperparameters.class_weights ? scorer.macro_f1() : scorer.accuracy();
  };
  job.amend = [&](Archive& best) { finish_classifier(model, training, data.all(), dev, best); };
  std::shared_ptr<const ClassifierModel> finished;
  job.conclude = conclude_with(finished, [&](const ClassifierModel& saved, const Progress& progress) {
    return saved.score(dev, Input::raw, progress).result(classifier_task);
  });
  training.train(model, std::move(job));
  return finished;
}

}  // namespace

std::shared_ptr<const ClassifierModel> train_classifier(Examples examples, Examples dev,
                                                        const TrainOptions& options) {
  TrainingRun run(classifier_task, options, fingerprint_of(examples));
  return with_dev_set(run, examples, dev, fit_classifier, !learns_from_few(examples, run));
}

}  // namespace heed::tasks::detail
