#include <heed/tasks/detail/multi_label/model.hpp>
#include <heed/tasks/detail/texts/teaching.hpp>
#include <numeric>

namespace heed::tasks::detail {
namespace {

/// How many examples have each label, and half of one more.
std::vector<double> counts_of(const datasets::Vocabulary& labels, Examples examples) {
  std::vector<double> counts(labels.size(), 0.5);
  for (const datasets::TextExample& example : examples) {
    for (const std::string& label : example.labels) ++counts[labels.id(label)];
  }
  return counts;
}

/// `[labels]`: what a text that has a label counts for, beyond 1. Calibration takes the bias out again.
Tensor extra_weights(const std::vector<double>& counts, float power) {
  const double mean = std::reduce(counts.begin(), counts.end()) / static_cast<double>(counts.size());
  Tensor weights = Tensor::empty({std::ssize(counts)});
  std::ranges::transform(counts, weights.mutable_data(), [&](double count) {
    return static_cast<float>(std::pow(std::clamp(mean / count, 1.0, 100.0), power) - 1);
  });
  return weights;
}

/// Each label is a yes-or-no question of its own. Their losses add up.
TextModel::Loss loss_of_labels(const TaughtExamples& data, const datasets::Vocabulary& labels,
                               const Tensor& extra) {
  return [&, extra, taught_ids = data.taught.ids_in(labels)](const Tensor& logits, const Ids& numbers,
                                                             const CrossEntropyOptions&) {
    const std::size_t labelled = data.all().size() - data.taught.count;
    Tensor targets = Tensor::zeros(logits.shape());
    for (float* row = targets.mutable_data(); const std::size_t number : numbers) {
      if (number >= labelled) {
        data.taught.copy_answer(number - labelled, taught_ids, row);
      } else {
        for (const std::string& label : data.all()[number].labels) row[labels.id(label)] = 1;
      }
      row += labels.size();
    }
    Tensor loss = binary_cross_entropy(logits, targets);
    if (extra.defined()) loss = loss - mean(targets * extra * log(sigmoid(logits) + 1e-12F));
    return loss * static_cast<float>(labels.size());
  };
}

/// Most labels are rare, which a short run would spend much of its time finding out.
void start_at_frequencies(MultiLabelModel& model, const std::vector<double>& counts, std::size_t examples) {
  const double all = static_cast<double>(examples) + 1;
  std::ranges::transform(counts, model.output.bias.mutable_data(), [&](double count) {
    return static_cast<float>(std::log(count / std::max(all - count, 0.5)));
  });
}

/// The mean of micro-F1 and macro-F1, with the thresholds that suit the model as it stands.
DevScore score_with_own_thresholds(const MultiLabelModel& model, Examples dev, const Progress& progress) {
  LabelDecisions decisions{model.labels.entries().size()};
  std::vector<TextView> texts;
  for (const datasets::TextExample* example : even_sample(dev, model.labels.size())) {
    texts.push_back({example->text, example->pair});
    std::ranges::copy(model.truth_of(*example), std::back_inserter(decisions.truth));
  }
  const auto keep = [&](std::size_t /*text*/, std::span<float> logits) {
    std::ranges::copy(logits, std::back_inserter(decisions.logits));
  };
  model.predict_logits(texts, Input::raw, keep, progress);
  LabelsHead head = model.head;
  const double score = head.fit_thresholds(decisions);
  double gap = 0;
  for (std::size_t i = 0; i < decisions.logits.size(); ++i)
    gap += std::abs(logistic(decisions.logits[i]) - (decisions.truth[i] ? 1 : 0));
  const auto cells = static_cast<double>(decisions.truth.size());
  const double density =
      static_cast<double>(std::count(decisions.truth.begin(), decisions.truth.end(), true)) / cells;
  return {"F1", score, 2 * density / (1 + density), std::ssize(texts),
          std::max(0.0, score - (1e-9 * gap / cells))};
}

/// Gives the best network its linear model, calibrates the two, and fits the thresholds.
void finish_multi_label(MultiLabelModel& model, const TextTraining& training, Examples examples, Examples dev,
                        Archive& checkpoint) {
  training.fit_linear_model(model, {}, [&](std::size_t i, SvmProblem& problem) {
    std::vector<Id>& ids = problem.label_sets.emplace_back();
    for (const std::string& label : examples[i].labels) ids.push_back(model.labels.id(label));
  });
  const std::vector<PartsOfAnswer> parts = training.parts_on(model, dev);
  LabelDecisions decisions{model.labels.entries().size()};
  for (const PartsOfAnswer& text : parts)
    std::ranges::copy(model.truth_of(*text.example), std::back_inserter(decisions.truth));
  const auto part = [&](std::size_t i, int which) {
    return parts[i / decisions.labels].logits[which][i % decisions.labels];
  };
  std::vector<CalibrationRow> rows;
  Random random(1);
  const double share = 200'000 / static_cast<double>(decisions.truth.size() + 1);
  for (std::size_t i = 0; i < decisions.truth.size(); ++i) {
    if (random.uniform() < share)
      rows.push_back({decisions.truth[i] ? 1 : 0, {{{0, part(i, 0)}, {0, part(i, 1)}}}});
  }
  const Factors factors = calibrate_parts(rows, model.linear.has_value(),
                                          training.run.progress("calibrating", most_calibration_steps));
  for (std::size_t i = 0; i < decisions.truth.size(); ++i)
    decisions.logits.push_back(static_cast<float>((factors[0] * part(i, 0)) + (factors[1] * part(i, 1))));
  auto [slopes, offsets] = calibrate_labels(decisions);
  if (!parts.empty()) model.head.fit_thresholds(decisions);
  if (model.linear) {
    std::vector<LinearModel::Weight> weights = model.linear->weights();
    for (LinearModel::Weight& weight : weights) weight.value *= static_cast<float>(slopes[weight.label]);
    model.linear->set_weights(std::move(weights));
  }
  for (double& slope : slopes) slope *= factors[0];
  adjust_output(model, slopes, offsets, checkpoint);
  store_linear_model(model, factors[1], checkpoint);
  checkpoint.set("config/thresholds", model.head.thresholds);
}

std::shared_ptr<const MultiLabelModel> fit_multi_label(TrainingRun& run, Examples examples, Examples dev) {
  const datasets::Vocabulary labels = TaughtExamples::labels_of(examples);
  if (labels.size() == 0) throw Error("no text of the training data has a label");
  const auto teach = [](const MultiLabelModel& teacher, std::span<const float> logits,
                        const std::vector<std::string>& names, datasets::TextExample& example) {
    for (const Answer& answer : teacher.head.chosen(logits)) example.labels.push_back(names[answer.label]);
    std::vector<double> chances(logits.size());
    std::ranges::transform(logits, chances.begin(), logistic);
    return chances;
  };
  const auto data = TaughtExamples::of<MultiLabelModel>(run, examples, dev, teach);
  TextTraining training(run, data.all(), data.taught, labels);
  training.check_dev_labels(TaughtExamples::labels_of(dev));
  MultiLabelModel model(training.description, training.run.parameters_options(training.hyperparameters));
  const std::vector<double> counts = counts_of(model.labels, examples);
  start_at_frequencies(model, counts, examples.size());
  const float power = training.hyperparameters.rare_label_power;
  const Tensor extra = power > 0 ? extra_weights(counts, power) : Tensor();

  SupervisedTraining::Job job = training.job_for(model, dev, loss_of_labels(data, model.labels, extra));
  job.score = [&](const Progress& progress) { return score_with_own_thresholds(model, dev, progress); };
  job.amend = [&](Archive& best) { finish_multi_label(model, training, data.all(), dev, best); };
  std::shared_ptr<const MultiLabelModel> finished;
  job.conclude = conclude_with(finished, [&](const MultiLabelModel& saved, const Progress& progress) {
    return saved.evaluate(dev, Input::raw, progress);
  });
  training.train(model, std::move(job));
  return finished;
}

}  // namespace

std::shared_ptr<const MultiLabelModel> train_multi_label(Examples examples, Examples dev,
                                                         const TrainOptions& options) {
  TrainingRun run(multi_label_task, options, fingerprint_of(examples));
  return with_dev_set(run, examples, dev, fit_multi_label);
}

}  // namespace heed::tasks::detail
