#include <algorithm>
#include <heed/tasks/detail/classifier/model.hpp>
#include <heed/tasks/detail/classifier/svm.hpp>
#include <heed/tasks/detail/heads/calibration.hpp>
#include <heed/tasks/detail/task_names.hpp>
#include <heed/tasks/detail/training/supervised.hpp>

namespace heed::tasks::detail {
namespace {

using datasets::LabelledText;

/// The factors of the head's logits and the linear model's scores that suit most corpora, and how many dev
/// texts that knowledge is worth.
constexpr Factors usual_factors{0.5, 2.5};
constexpr double weight_of_usual_factors = 3;
/// The linear model holds the n-grams of all its texts, up to 80 bytes for each token.
constexpr Index most_linear_tokens = 8'000'000;

/// The linear model of the classifier that is fine-tuned, if its labels stay. It goes into the run's own
/// files, since a model that is fine-tuned in place is gone by the time that the run resumes.
void inherit_linear_model(SupervisedTraining& training) {
  const Archive* source = training.run.stopped() != nullptr ? training.run.stopped() : training.base();
  if (source == nullptr || !source->contains("linear")) return;
  const std::vector<std::string> old = list_in(*source, "labels");
  const std::vector<std::string>& labels = training.corpus.labels;
  if (old.size() > labels.size() || !std::equal(old.begin(), old.end(), labels.begin())) return;
  naming_source(*source, [&] {
    LinearModel linear(*source, static_cast<Id>(old.size()));
    linear.grow(static_cast<Id>(labels.size()));
    linear.store(training.description);
  });
}

LinearModel fit_linear_model(const ClassifierModel& model, const SupervisedTraining& training,
                             std::span<const LabelledText> examples) {
  const Id labels = model.head.labels.size();
  LinearModel linear = training.description.contains("linear") ? LinearModel(training.description, labels)
                                                               : LinearModel(labels);
  SvmProblem problem;
  std::vector<std::string_view> texts;
  const double share = most_linear_tokens / static_cast<double>(training.corpus.lengths.total());
  Random random = Random(training.run.options().seed).fork(fnv1a("linear model"));
  for (const auto& [text, label] : examples) {
    if (random.uniform() >= share) continue;
    texts.emplace_back(text);
    problem.targets.push_back(model.head.labels.id(label));
  }
  problem.costs = training.hyperparameters.class_weights ? balancing_weights(problem.targets, labels)
                                                         : std::vector<float>(labels, 1);
  for (float& cost : problem.costs) cost *= training.hyperparameters.linear_cost;

  const Progress progress = training.run.progress("fitting the linear model", labels);
  const auto add = [&](const std::vector<Encoding>& chunk) {
    const std::size_t first = problem.texts.size();
    problem.texts.resize(first + chunk.size());
    parallel_for(std::ssize(chunk), 4, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) problem.texts[first + i] = linear.ngrams(chunk[i].forms);
    });
    progress(0);
  };
  const auto encode = [&](std::string_view text) {
    return model.backbone->tokenizer().encode(text, Input::raw);
  };
  encode_in_chunks(std::span<const std::string_view>(texts), encode, add);
  fit_svm(linear, std::move(problem), progress);
  return linear;
}

/// What the model's parts make of the dev texts whose labels it knows. Two factors need no more than a few
/// thousand, so a large dev set is sampled evenly.
std::vector<CalibrationRow> calibration_rows(const ClassifierModel& model, std::span<const LabelledText> dev,
                                             const TrainingRun& run) {
  const datasets::Vocabulary& labels = model.head.labels;
  const auto most = static_cast<std::size_t>(std::clamp(4'000'000 / labels.size(), 200, 5'000));
  std::vector<std::string_view> texts;
  std::vector<CalibrationRow> rows;
  for (std::size_t i = 0, count = std::min(most, dev.size()); i < count; ++i) {
    const auto& [text, label] = dev[i * dev.size() / count];
    if (!labels.contains(label)) continue;
    texts.emplace_back(text);
    rows.push_back({.label = labels.id(label), .logits = {}});
  }
  const auto keep = [&](std::size_t i, std::span<float> logits, std::span<const float> scores) {
    rows[i].logits = {{{logits.begin(), logits.end()}, {scores.begin(), scores.end()}}};
    rows[i].logits[1].resize(logits.size());
  };
  model.predict_parts(texts, Input::raw, keep, run.progress("calibrating", std::ssize(texts)));
  return rows;
}

double accuracy_of(const std::vector<CalibrationRow>& rows, int part) {
  const auto is_right = [&](const CalibrationRow& row) {
    return std::ranges::max_element(row.logits[part]) - row.logits[part].begin() == row.label;
  };
  return static_cast<double>(std::ranges::count_if(rows, is_right)) / static_cast<double>(rows.size());
}

/// Gives the best network its linear model and its temperature, in `model` and in `checkpoint`. Without
/// `dev`, the parts get their usual weights.
void finish_classifier(ClassifierModel& model, const SupervisedTraining& training,
                       std::span<const LabelledText> examples, std::span<const LabelledText> dev,
                       Archive& checkpoint) {
  if (training.hyperparameters.linear_cost > 0) model.linear = fit_linear_model(model, training, examples);
  const std::vector<CalibrationRow> rows = calibration_rows(model, dev, training.run);
  const Progress progress = training.run.progress("calibrating", most_calibration_steps);
  const Factors factors = model.linear ? calibrate(rows, usual_factors, weight_of_usual_factors, progress)
                                       : calibrate(rows, {1, 1}, 1e-3, progress);
  model.head.temperature = std::clamp(1 / factors[0], 0.05, 20.0);
  checkpoint.set("config/temperature", model.head.temperature);
  if (!model.linear) return;

  model.linear_scale = Tensor::full({}, static_cast<float>(factors[1] * model.head.temperature));
  checkpoint.set("parameters/linear/scale", model.linear_scale);
  model.linear->store(checkpoint);
  if (rows.empty()) return;
  checkpoint.set("history/encoder_accuracy", accuracy_of(rows, 0));
  checkpoint.set("history/linear_accuracy", accuracy_of(rows, 1));
  training.run.note(fmt::format("added a linear model; alone it scores {:.4f} on dev, and the encoder {:.4f}",
                                accuracy_of(rows, 1), accuracy_of(rows, 0)));
}

}  // namespace

Archive train_classifier(std::span<const LabelledText> examples, std::span<const LabelledText> dev,
                         const TrainOptions& options) {
  SupervisedTraining training(classifier_task, options, examples);
  if (training.corpus.labels.size() < 2) {
    throw Error("a classifier needs two labels or more, and the training data has one");
  }
  datasets::Vocabulary dev_labels;
  for (const LabelledText& example : dev) dev_labels.add(example.label);
  training.check_dev_labels(dev_labels);
  inherit_linear_model(training);

  ClassifierModel model(training.description, training.run.parameters_options(training.hyperparameters));
  const SupervisedHyperparameters& chosen = training.hyperparameters;
  SupervisedTraining::Job job;
  job.dev = {.items = std::ssize(dev), .examples = std::ssize(dev), .fingerprint = fingerprint_of(dev)};
  job.loss = [&](const TrainingBatch& batch) { return model.loss(batch, chosen.token_weight); };
  job.score = [&](const Progress& progress) {
    const Scorer scorer = model.score(dev, Input::raw, progress);
    return chosen.class_weights ? scorer.macro_f1() : scorer.accuracy();
  };
  job.amend = [&, calibrating = job.dev.can_choose(chosen) ? dev : dev.first(0)](Archive& best) {
    finish_classifier(model, training, examples, calibrating, best);
  };
  return training.train(model, std::move(job));
}

}  // namespace heed::tasks::detail
