#include <heed/tasks/detail/multi_label/model.hpp>
#include <heed/tasks/detail/texts/training.hpp>
#include <heed/tasks/detail/training/dev_split.hpp>
#include <heed/tasks/detail/updates/labels.hpp>

namespace heed::tasks::detail {
namespace {

/// A rare label occurs in too few steps to be learned at the encoder's learning rate.
void several_labels_fine_tuning(const RecipeInput& input, const PretrainedFacts& /*facts*/,
                                SupervisedHyperparameters& learning) {
  if (input.corpus.labels.size() == 1) return;
  learning.head_rate_factor = 15;
  learning.rare_label_power = 0.5F;
}

/// How many examples have each label, plus 0.5 for smoothing.
std::vector<double> counts_of(const datasets::Vocabulary& labels, Examples examples) {
  std::vector<double> counts(labels.size(), 0.5);
  for (const datasets::TextExample& example : examples) {
    for (const std::string& label : example.labels) ++counts[labels.id(label)];
  }
  return counts;
}

/// `[labels]`: the weight of a positive example, minus 1. Calibration later removes the resulting bias.
Tensor extra_weights(const std::vector<double>& counts, float power) {
  const double mean = std::reduce(counts.begin(), counts.end()) / static_cast<double>(counts.size());
  Tensor weights = Tensor::empty({std::ssize(counts)});
  std::ranges::transform(counts, weights.mutable_data(), [&](double count) {
    return static_cast<float>(std::pow(std::clamp(mean / count, 1.0, 100.0), power) - 1);
  });
  return weights;
}

/// The old labels that an update's examples were not annotated for. The parent's logits are their targets.
struct UnannotatedLabels {
  std::set<Id> ids;
  SoftTargets answers;  // for each labelled example

  UnannotatedLabels(const TrainingRun& run, const TrainingTexts& texts) : answers(texts.labels.size()) {
    if (!run.updates()) return;
    const datasets::Vocabulary used = labels_of(texts.own);
    if (used.size() == texts.labels.size()) return;
    const auto parent = load_model<MultiLabelModel>(*run.parent());
    const std::vector<Id> old = indices(parent->labels.size());
    std::vector<Index> found(old.size());
    const auto keep = [&](std::size_t i, std::span<float> logits, std::span<const float> scores,
                          const Encoding& /*tokens*/) {
      answers.add(logits, old, SoftTargets::ruled_out);
      parent->add_linear_scores(logits, scores);
      for (const Answer& answer : parent->head.chosen(logits))
        found[answer.label] += i < texts.own.size() ? 1 : 0;
    };
    const Examples labelled = texts.all().first(texts.counts.labelled());
    parent->predict_parts(views_of(labelled), Input::raw, keep,
                          run.progress("asking the model", std::ssize(labelled)));
    const LabelUse use{.texts = std::ssize(texts.own),
                       .old_labels = std::ssize(old),
                       .old_used = used.size(),
                       .adds_labels = std::ssize(old) < texts.labels.size()};
    std::vector<std::string> names;
    for (const Id label : old) {
      if (used.contains(texts.labels[label]) || !use.overlooks(found[label])) continue;
      ids.insert(label);
      names.push_back(texts.labels[label]);
    }
    if (!ids.empty())
      run.note(fmt::format("the training data never uses {}, so the model's own answers stand for those",
                           some_of(names)));
  }
};

/// Each label is a yes-or-no question of its own. Their losses add up.
TextModel::Loss loss_of_labels(const Head& head, const TrainingTexts& texts,
                               const UnannotatedLabels& unannotated, const Tensor& extra) {
  return [&, extra](const Tensor& logits, const Ids& /*labels*/, const Ids& numbers,
                    const CrossEntropyOptions&) {
    Tensor targets = Tensor::zeros(logits.shape());
    Tensor counts = Tensor::full(logits.shape(), 1);
    float* target = targets.mutable_data();
    float* count = counts.mutable_data();
    for (const std::size_t number : numbers) {
      if (number < texts.counts.labelled()) {
        for (const std::string& label : texts.all()[number].labels) target[texts.labels.id(label)] = 1;
        for (const Id label : unannotated.ids)
          target[label] = static_cast<float>(logistic(unannotated.answers[number][label]));
      } else {
        for (Id label = 0; const float logit : texts.soft[number - texts.counts.labelled()]) {
          count[label] = std::isnan(logit) ? 0 : 1;
          target[label++] = std::isnan(logit) ? 0 : static_cast<float>(logistic(logit));
        }
      }
      target += texts.labels.size();
      count += texts.labels.size();
    }
    if (Tensor own = head.loss(logits, {.values = targets}); own.defined()) return own;
    // A label of which the other model has no opinion costs nothing.
    Tensor loss = binary_cross_entropy(texts.soft.size() > 0 ? where(counts, logits, -30) : logits, targets);
    if (extra.defined()) loss = loss - mean(targets * extra * log(sigmoid(logits) + 1e-12F));
    return loss * static_cast<float>(texts.labels.size());
  };
}

/// Starts each bias at its label's log-odds, which a short run would otherwise spend many steps learning.
void start_at_frequencies(MultiLabelModel& model, const std::vector<double>& counts, std::size_t examples) {
  if (!model.output.linear.bias.defined()) return;
  const double all = static_cast<double>(examples) + 1;
  std::ranges::transform(counts, model.output.linear.bias.mutable_data(), [&](double count) {
    return static_cast<float>(std::log(count / std::max(all - count, 0.5)));
  });
}

/// The mean of micro-F1 and macro-F1, with the thresholds that suit the model as it stands.
DevScore score_with_own_thresholds(const MultiLabelModel& model, Examples dev, const OnProgress& progress) {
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
  Thresholds head = model.head;
  const double score = head.fit(decisions);
  double gap = 0;
  for (std::size_t i = 0; i < decisions.logits.size(); ++i)
    gap += std::abs(logistic(decisions.logits[i]) - (decisions.truth[i] ? 1 : 0));
  const auto cells = static_cast<double>(decisions.truth.size());
  const double density =
      static_cast<double>(std::count(decisions.truth.begin(), decisions.truth.end(), true)) / cells;
  return {"F1", score, 2 * density / (1 + density), std::ssize(texts),
          std::max(0.0, score - (1e-9 * gap / cells))};
}

/// Weighs the network against the linear model, calibrates each label, and fits the thresholds.
void calibrate_multi_label(MultiLabelModel& model, const TextTraining& training, Archive& checkpoint) {
  if (training.is_partial_update) return;
  const std::vector<EnsembleLogits> parts = training.held_out_answers(model);
  LabelDecisions decisions{model.labels.entries().size()};
  for (const EnsembleLogits& text : parts)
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
  const Factors factors = training.calibrate_parts(model, rows);
  for (std::size_t i = 0; i < decisions.truth.size(); ++i)
    decisions.logits.push_back(static_cast<float>((factors[0] * part(i, 0)) + (factors[1] * part(i, 1))));
  auto [slopes, offsets] = calibrate_labels(decisions);
  if (!parts.empty()) model.head.fit(decisions);
  if (model.linear) {
    std::vector<LinearModel::Weight> weights = model.linear->weights();
    for (LinearModel::Weight& weight : weights) weight.value *= static_cast<float>(slopes[weight.label]);
    model.linear->set_weights(std::move(weights));
  }
  for (double& slope : slopes) slope *= factors[0];
  model.output.store_calibration(slopes, offsets, checkpoint);
  store_linear_model(model, factors[1], checkpoint);
  store(model.head.fields(), checkpoint);
}

std::shared_ptr<const MultiLabelModel> fit_multi_label(TrainingRun& run, Examples examples, Examples dev) {
  const datasets::Vocabulary labels = labels_for(run, labels_of(examples));
  if (labels.size() == 0) throw Error("no text of the training data has a label");
  const TrainingTexts texts(run, examples, dev, labels, load_model<MultiLabelModel>,
                            /*has_several_labels=*/true);
  const UnannotatedLabels unannotated(run, texts);
  TextTraining training(run, texts, dev, TextTraining::Targets::examples,
                        {texts_from_scratch, several_labels_fine_tuning});
  training.check_dev_labels(labels_of(dev));
  training.unannotated = unannotated.ids;
  training.is_partial_update = training.is_partial_update || !unannotated.ids.empty();
  if (run.updates()) {
    Thresholds inherited(*run.parent(), run.old_labels());
    inherited.thresholds.resize(labels.size(), 0.5);
    store(inherited.fields(), training.description);
  }
  training.cross_validate(fit_multi_label);
  MultiLabelModel model(training.description, run.parameters_options(training.hyperparameters));
  const std::vector<double> counts = counts_of(labels, run.updates() ? texts.all() : examples);
  start_at_frequencies(model, counts, run.updates() ? texts.all().size() : examples.size());
  const float power = training.hyperparameters.rare_label_power;
  const Tensor extra = power > 0 ? extra_weights(counts, power) : Tensor();

  const auto add_labels = [&](std::size_t i, SvmProblem& problem) {
    std::vector<Id>& ids = problem.label_sets.emplace_back();
    for (const std::string& label : texts.all()[i].labels) ids.push_back(labels.id(label));
  };
  training.set_objective(model, loss_of_labels(model.output, texts, unannotated, extra), add_labels,
                         [&](Archive& best) { calibrate_multi_label(model, training, best); });
  training.score = [&](const OnProgress& progress) {
    return score_with_own_thresholds(model, dev, progress);
  };
  return training.train(model, [&](const MultiLabelModel& saved, const OnProgress& progress) {
    std::set<Id> unscored = unannotated.ids;
    for (const datasets::Vocabulary used = labels_of(dev); const std::string& label : used.entries())
      unscored.erase(labels.id(label));
    return saved.evaluate(dev, Input::raw, progress, unscored);
  });
}

}  // namespace

std::shared_ptr<const MultiLabelModel> train_multi_label(Examples examples, Examples dev,
                                                         const TrainOptions& options) {
  TrainingRun run(multi_label_name, options, fingerprint_of(examples));
  return with_dev_set(run, examples, dev, fit_multi_label);
}

FoldAudit audit_multi_label(Examples train, Examples held_out, const TrainOptions& options) {
  const auto model = train_multi_label(train, {}, options);
  FoldAudit::Suspects suspects;
  model->predict_logits(views_of(held_out), options.input, [&](std::size_t i, std::span<float> logits) {
    if (const double doubt = model->surest_mistake(logits, held_out[i]); doubt > 0)
      suspects.emplace_back(doubt, model->mistake(held_out[i], logits, doubt));
  });
  return {model->evaluate(held_out, options.input), {"micro_f1", "macro_f1"}, std::move(suspects)};
}

}  // namespace heed::tasks::detail
