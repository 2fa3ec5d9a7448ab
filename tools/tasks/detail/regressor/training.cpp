#include <heed/tasks/detail/regressor/model.hpp>
#include <heed/tasks/detail/texts/training.hpp>
#include <heed/tasks/detail/training/dev_split.hpp>
#include <heed/tasks/detail/updates/labels.hpp>

namespace heed::tasks::detail {
namespace {

/// The scale under which a published head goes on learning, as it does not say which it was trained for. That
/// is its own, unless its answers are far from the examples' values, whose scale is `own`.
ValueScale scale_for_published_head(const TrainingRun& run, Examples examples, const ValueScale& own) {
  ValueScale scale(*run.parent());
  const auto is_share = [](const datasets::TextExample& example) {
    return example.value >= 0 && example.value <= 1;
  };
  if (scale.sigmoid ? std::ranges::all_of(examples, is_share) : examples.size() < 20) return scale;
  std::vector<TextView> sample;
  for (std::size_t i = 0; i < examples.size(); i += 1 + (examples.size() / 200))
    sample.push_back({examples[i].text, examples[i].pair});
  double mean = 0;
  double squares = 0;
  load_model<RegressorModel>(*run.parent())
      ->predict_logits(sample, Input::raw, [&](std::size_t, std::span<float> logits) {
        mean += logits[0] / static_cast<double>(sample.size());
        squares += logits[0] * logits[0] / static_cast<double>(sample.size());
      });
  scale.sigmoid = false;
  const double spread = std::sqrt(std::max(0.0, squares - (mean * mean)));
  if (std::abs(mean - own.mean) < own.deviation && spread < 2 * own.deviation && 2 * spread > own.deviation)
    return scale;
  // A head that hardly tells these texts apart is not magnified.
  if (own.deviation > 0) scale.deviation = own.deviation / std::max(spread, 0.1);
  scale.mean = own.mean - (scale.deviation * mean);
  run.note(fmt::format("{}: kept its head, and moved its answers to the scale of the training data",
                       run.options().from));
  return scale;
}

/// The scale of the examples' values; an update keeps its parent's. Throws unless the values are finite and
/// differ, or if an update's are clearly on another scale.
ValueScale scale_for(const TrainingRun& run, Examples examples) {
  const auto count = static_cast<double>(examples.size());
  ValueScale own{Archive()};
  double variance = 0;
  for (const datasets::TextExample& example : examples) own.mean += example.value / count;
  for (const datasets::TextExample& example : examples)
    variance += (example.value - own.mean) * (example.value - own.mean) / count;
  own.deviation = std::sqrt(variance);
  if (!std::isfinite(variance)) throw Error("a value of the training data is not finite");
  if (run.is_fold()) return ValueScale(*run.stopped());
  if (run.updates() && is_published(*run.parent()))
    return run.stopped() != nullptr ? ValueScale(*run.stopped())
                                    : scale_for_published_head(run, examples, own);
  if (run.updates()) {
    const ValueScale old(*run.parent());
    if (old.sigmoid) return scale_for_published_head(run, examples, own);
    const double distance = std::hypot(own.mean - old.mean, own.deviation) / old.deviation;
    const bool is_narrow =
        count >= 20 && 3 * own.deviation < old.deviation && std::abs(own.mean - old.mean) > old.deviation;
    if ((distance > 2.2 || is_narrow) && !run.options().keep_labels && run.stopped() == nullptr) {
      refuse_unclear_update(
          run,
          fmt::format("it learned values of about {:.3g} ± {:.3g}, but the training data has {:.3g} ± {:.3g}",
                      old.mean, old.deviation, own.mean, own.deviation));
    }
    if (!run.has_finished()) run.note(fmt::format("updating {}: kept its scale", run.options().from));
    return old;
  }
  if (std::ranges::all_of(examples, [&](const auto& example) { return example.value == examples[0].value; }))
    throw Error("a regressor needs values that differ, and all of the training data has {}",
                examples[0].value);
  return own;
}

/// The scores of the parent's linear model, if a small update keeps it. The network learns the residual.
std::vector<float> kept_linear_scores(const TrainingRun& run, Examples examples) {
  std::vector<float> scores(examples.size());
  if (!run.is_small_update() || !run.parent()->contains("linear")) return scores;
  const auto parent = load_model<RegressorModel>(*run.parent());
  for (std::size_t i = 0; i < examples.size(); ++i) {
    const auto words = parent->backbone->tokenizer().word_forms(examples[i].text, Input::raw);
    parent->add_linear_scores({&scores[i], 1}, parent->linear.value().scores(words));
  }
  return scores;
}

/// Throws if the teacher's scale is surely another, and warns if it may be.
void check_scale_of_teacher(Examples labelled, Examples distilled, const TrainingRun& run) {
  if (distilled.empty() || labelled.empty()) return;
  const auto [least, most] = std::ranges::minmax_element(labelled, {}, &datasets::TextExample::value);
  const auto [lowest, highest] = std::ranges::minmax_element(distilled, {}, &datasets::TextExample::value);
  const std::string ranges =
      fmt::format("its answers run from {:.4g} to {:.4g}, and the training data from {} to {}", lowest->value,
                  highest->value, least->value, most->value);
  const double ratio = (highest->value - lowest->value) / (most->value - least->value);
  if (highest->value < least->value || lowest->value > most->value || ratio > 5)
    throw Error("{}: the teacher has another scale: {}", run.options().teacher, ranges);
  if (ratio < 0.5 || ratio > 1.5) run.warn("the teacher may have another scale: " + ranges);
}

/// The factors for the network's and the linear model's answers, and an offset: least squares, regularised
/// towards `defaults` with the weight of a few texts.
std::array<double, 3> mixture_of(const std::vector<EnsembleLogits>& parts, const ValueScale& head,
                                 const std::array<double, 3>& defaults) {
  constexpr double prior = 3;
  std::array<std::array<double, 3>, 3> products{};
  std::array<double, 3> with_value{};
  for (const EnsembleLogits& text : parts) {
    const std::array<double, 3> terms{text.logits[0][0], text.logits[1][0], 1};
    for (std::size_t i = 0; i < 3; ++i) {
      with_value[i] += terms[i] * head.logit(text.example->value);
      for (std::size_t j = 0; j < 3; ++j) products[i][j] += terms[i] * terms[j];
    }
  }
  std::array<double, 3> factors = defaults;
  for (std::size_t step = 0; step < 3000; ++step) {  // of Gauss and Seidel
    const std::size_t i = step % 3;
    const double others =
        (products[i][(i + 1) % 3] * factors[(i + 1) % 3]) + (products[i][(i + 2) % 3] * factors[(i + 2) % 3]);
    factors[i] = (with_value[i] + (prior * defaults[i]) - others) / (products[i][i] + prior);
  }
  return factors;
}

std::shared_ptr<const RegressorModel> fit_regressor(TrainingRun& run, Examples examples, Examples dev) {
  ValueScale scale = scale_for(run, examples);
  const TrainingTexts texts(run, examples, dev, datasets::Vocabulary(std::vector<std::string>{"value"}),
                            load_model<RegressorModel>);
  check_scale_of_teacher(examples, texts.all().subspan(texts.counts.labelled(), texts.counts.distilled), run);
  const std::vector<float> of_linear_model = kept_linear_scores(run, texts.all());
  TextTraining training(run, texts, dev, TextTraining::Targets::examples, {texts_from_scratch});
  training.label_rows.clear();  // a published head has another name for its one row
  store(scale.fields(), training.description);
  if (!scale.sigmoid) training.cross_validate(fit_regressor);
  RegressorModel model(training.description, run.parameters_options(training.hyperparameters));

  const auto target = [&](std::size_t i) { return scale.logit(texts.all()[i].value) - of_linear_model[i]; };
  const auto loss = [&](const Tensor& logits, const Ids& /*labels*/, const Ids& numbers,
                        const CrossEntropyOptions&) {
    Tensor targets = Tensor::empty(logits.shape());
    std::ranges::transform(numbers, targets.mutable_data(), target);
    Tensor own = model.output.loss(logits, {.values = targets});
    if (own.defined()) return own;
    return scale.sigmoid ? binary_cross_entropy(logits, clamp(targets, 0, 1))
                         : squared_error(logits, targets);
  };
  std::function<void(std::size_t, SvmProblem&)> add_value;
  if (!run.is_small_update())
    add_value = [&](std::size_t i, SvmProblem& problem) { problem.values.push_back(target(i)); };
  training.set_objective(model, loss, add_value, [&](Archive& best) {
    if (scale.sigmoid || training.is_partial_update) return;  // a sigmoid is calibrated by its loss
    const auto defaults = model.linear ? std::array{0.5, 0.5, 0.0} : std::array{1.0, 0.0, 0.0};
    const auto [of_network, of_linear, offset] =
        mixture_of(training.held_out_answers(model), model.head, defaults);
    model.output.store_calibration(std::array{of_network}, std::array{offset}, best);
    store_linear_model(model, of_linear, best);
  });
  training.score = [&](const OnProgress& progress) { return model.correlation(dev, progress); };
  return training.train(model, [&](const RegressorModel& saved, const OnProgress& progress) {
    return saved.evaluate(dev, Input::raw, progress);
  });
}

}  // namespace

std::shared_ptr<const RegressorModel> train_regressor(Examples examples, Examples dev,
                                                      const TrainOptions& options) {
  TrainingRun run(regressor_name, options, fingerprint_of(examples));
  return with_dev_set(run, examples, dev, fit_regressor);
}

FoldAudit audit_regressor(Examples train, Examples held_out, const TrainOptions& options) {
  const Report report = train_regressor(train, {}, options)->evaluate(held_out, options.input);
  FoldAudit::Suspects suspects(held_out.size());
  for (std::size_t i = 0; const double value : ReportData::of(report).predicted) {
    suspects[i] = {std::abs(value - held_out[i].value), wrong_value(held_out[i], value)};
    ++i;
  }
  return {report, {"pearson", "spearman", "rmse", "mae"}, std::move(suspects)};
}

}  // namespace heed::tasks::detail
