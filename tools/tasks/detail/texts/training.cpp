#include <heed/tasks/detail/texts/training.hpp>
#include <heed/tasks/detail/training/folds.hpp>

namespace heed::tasks::detail {
namespace {

using datasets::TextExample;

/// The linear model holds the n-grams of all its texts, up to 80 bytes for each token.
constexpr Index most_linear_tokens = 8'000'000;

/// The examples as single texts. The two texts of a pair follow each other.
std::vector<TextExample> single_texts(Examples examples, TextTraining::Targets targets) {
  const bool are_pairs = has_pairs(examples);
  std::vector<TextExample> result;
  for (const TextExample& example : examples) {
    const auto labels =
        targets == TextTraining::Targets::labels ? example.labels : std::vector<std::string>();
    result.push_back({.text = example.text, .labels = labels});
    if (are_pairs) result.push_back({.text = example.pair, .labels = labels});
  }
  return result;
}

void add_answers(const TextModel& model, const std::vector<const TextExample*>& examples,
                 const OnProgress& progress, std::vector<EnsembleLogits>& answers) {
  std::vector<TextView> texts(examples.size());
  std::ranges::transform(examples, texts.begin(),
                         [](const auto* example) { return TextView{example->text, example->pair}; });
  const auto keep = [&](std::size_t i, std::span<float> logits, std::span<const float> scores,
                        const Encoding& /*tokens*/) {
    answers.push_back({examples[i], {{{logits.begin(), logits.end()}, {scores.begin(), scores.end()}}}});
    answers.back().logits[1].resize(logits.size());
  };
  model.predict_parts(texts, Input::raw, keep, progress);
}

}  // namespace

TextTraining::TextTraining(TrainingRun& run, const TrainingTexts& texts, Examples dev_texts, Targets targets,
                           const Recipe& recipe)
    : SupervisedTraining(run,
                         {.texts = single_texts(texts.all(), targets),
                          .are_pairs = has_pairs(texts.all()),
                          .labels = texts.labels,
                          .counts = texts.counts},
                         recipe),
      texts_(texts),
      dev_texts_(dev_texts) {
  if (const bool in_dev = has_pairs(dev_texts); in_dev != has_pairs(texts.own) && !dev_texts.empty()) {
    throw Error("the {} set has pairs of texts, but the {} set has none", in_dev ? "dev" : "training",
                in_dev ? "training" : "dev");
  }
  const bool by_example = targets == Targets::examples;
  dev = {std::ssize(dev_texts), std::ssize(dev_texts), fingerprint_of(dev_texts, by_example)};
  label_rows = {{"head", "labels"}};
  run_settings = texts.run_settings;
  if (by_example) {
    if (run.options().class_weights)
      throw Error("only a classifier with one label for each text has classes to weigh");
    run_settings["answers"] = in_hex(fingerprint_of(texts.own));
  }
  const std::size_t texts_in_example = corpus.targets.size() / texts.all().size();
  const std::size_t first = by_example ? 0 : texts.counts.labelled();
  for (std::size_t i = 0; i < corpus.targets.size() && first < texts.all().size(); ++i)
    corpus.target_rows.push_back(
        i / texts_in_example < first ? no_label : static_cast<Id>((i / texts_in_example) - first));
  store(TextConfig{.pairs = texts_in_example == 2}.fields(), description);
  inherit_linear_model();
}

/// Copies the parent's linear model. A run of Heed 0.2 has its own copy, and may have replaced its parent.
void TextTraining::inherit_linear_model() {
  const Archive* source = run.began_in_0_2() ? run.stopped() : run.updates() ? run.parent() : nullptr;
  if (source == nullptr || !source->contains("linear")) return;
  naming_source(*source, [&] {
    old_labels_ = static_cast<Id>(list_in(*source, "labels").size());
    LinearModel linear(*source, old_labels_);
    linear.grow(corpus.labels.size());
    linear.store(description);
    if (run.updates()) old_linear_scale_ = source->tensor("parameters/linear/scale").item();
  });
}

void TextTraining::cross_validate(const Fit& fit, const std::function<bool()>& needs_more) {
  constexpr std::size_t folds = 4;
  const Examples own = texts_.own;
  const bool are_few = own.size() < 300 && dev.items < hyperparameters.least_dev_items;
  // Each fold costs most of a run, which is long where a model is fine-tuned.
  const std::size_t enough = !are_few ? 0 : run.parent() != nullptr ? 60 : 150;
  const auto goes_on = [&] { return cross_validated.size() < enough || (needs_more && needs_more()); };
  if (!goes_on() || texts_.counts.distilled > 0 || is_partial_update || run.is_fold() || run.has_finished() ||
      run.began_in_0_2())
    return;
  const std::vector<std::size_t> fold_of = deal_into_folds(own, folds, run.options().seed);
  // The folds of an update start from its parent, so its texts are not new to them.
  const std::vector<std::uint64_t> hashes = datasets::detail::text_hashes(own);
  const auto is_new = [&](std::size_t i) {
    return run.seen().holds_all() ? are_few : !run.seen().may_hold(hashes[i]);
  };
  for (std::size_t fold = 0; fold < folds && goes_on(); ++fold) {
    std::vector<TextExample> learned;
    std::vector<const TextExample*> held_out;
    for (std::size_t i = 0; i < own.size(); ++i) {
      if (fold_of[i] == fold && is_new(i)) {
        held_out.push_back(&own[i]);
      } else {
        learned.push_back(own[i]);
      }
    }
    if (held_out.size() < (are_few ? 1 : 10) || learned.size() < 2 * folds) continue;
    run.note(fmt::format("cross-validating, to calibrate the probabilities: fold {} of at most {}", fold + 1,
                         folds));
    TrainingRun part = run.fold(description);
    add_answers(*fit(part, learned, {}), held_out, no_progress, cross_validated);
  }
  dev.keeps_last =
      !are_few &&
      !cross_validated.empty();  // the folds keep their last weights, and the answers must be like theirs
}

void TextTraining::set_objective(TextModel& model, TextModel::Loss of_logits,
                                 std::function<void(std::size_t, SvmProblem&)> add_target,
                                 std::function<void(Archive&)> calibrate) {
  if (has_pairs(texts_.own)) join_pairs(corpus, model.backbone->pair_window());
  loss = [&, of_logits = std::move(of_logits)](const TrainingBatch& batch) {
    return model.loss(batch, hyperparameters.token_weight, of_logits);
  };
  add_target_ = std::move(add_target);
  finalise = [&, calibrate = std::move(calibrate)](Archive& best) {
    fit_linear_model_once(model);
    if (run.is_fold()) return store_linear_model(model, 1, best);
    texts_.store_rehearsal(best);
    store_linear_model(model, old_linear_scale_, best);
    calibrate(best);
  };
}

void TextTraining::fit_linear_model_once(TextModel& model) {
  if (std::exchange(has_fitted_linear_model_, true)) return;
  fit_linear_model(model);
  model.linear_scale = Tensor::full({}, old_linear_scale_);
}

void TextTraining::fit_linear_model(TextModel& model) const {
  const Id labels = model.labels.size();
  if (description.contains("linear")) model.linear.emplace(description, labels);
  if (hyperparameters.linear_cost <= 0 || !add_target_ || (is_partial_update && !model.linear)) return;
  LinearModel linear = model.linear.value_or(LinearModel(labels));
  SvmProblem problem{
      .old_labels = old_labels_, .unannotated = unannotated, .unrehearsed = texts_.unrehearsed};
  std::vector<std::string_view> texts;
  const double share = most_linear_tokens / static_cast<double>(corpus.lengths.total());
  Random random = Random(run.options().seed).fork(fnv1a("linear model"));
  const ExampleCounts& counts = texts_.counts;
  for (std::size_t i = 0; i < texts_.all().size(); ++i) {
    // A teacher that lacks some labels would wrongly give negative examples of those.
    const bool misleads = texts_.teacher_lacks_labels && i >= counts.labelled() && i < counts.real();
    if (random.uniform() >= share || misleads) continue;
    texts.emplace_back(texts_.all()[i].text);
    add_target_(i, problem);
    problem.rehearsed += i >= counts.real() ? 1 : 0;
  }
  problem.costs = hyperparameters.class_weights ? balancing_weights(problem.targets, labels)
                                                : std::vector<float>(labels, 1);
  for (float& cost : problem.costs) cost *= hyperparameters.linear_cost;

  const OnProgress progress = run.progress("fitting the linear model", labels);
  const auto encode = [&](std::string_view text) {
    return linear.ngrams(model.backbone->tokenizer().word_forms(text, Input::raw));
  };
  encode_in_chunks(std::span<const std::string_view>(texts), encode, [&](std::vector<NgramSet>& chunk) {
    std::ranges::move(chunk, std::back_inserter(problem.texts));
    progress(0);
  });
  fit_svm(linear, std::move(problem), progress);
  model.linear = std::move(linear);
}

std::vector<const TextExample*> even_sample(Examples dev, Id labels) {
  const auto most = static_cast<std::size_t>(std::clamp(4'000'000 / labels, 200, 10'000));
  std::vector<const TextExample*> sample(std::min(most, dev.size()));
  for (std::size_t i = 0; i < sample.size(); ++i) sample[i] = &dev[i * dev.size() / sample.size()];
  return sample;
}

std::vector<EnsembleLogits> TextTraining::held_out_answers(const TextModel& model) const {
  if (!calibrates_on_dev_set()) return cross_validated;
  std::vector<EnsembleLogits> answers = cross_validated;
  const std::vector<const TextExample*> sample = even_sample(dev_texts_, model.labels.size());
  add_answers(model, sample, run.progress("calibrating", std::ssize(sample)), answers);
  return answers;
}

Factors TextTraining::calibrate_parts(const TextModel& model, const std::vector<CalibrationRow>& rows,
                                      std::optional<Factors> prior) const {
  const OnProgress progress = run.progress("calibrating", most_calibration_steps);
  if (model.linear) return calibrate(rows, prior.value_or(Factors{0.5, 2.5}), 3, progress);
  // A run that Heed 0.2 began keeps that release's weak prior.
  return calibrate(rows, prior.value_or(Factors{1, 1}), run.began_in_0_2() ? 1e-3 : 5, progress);
}

void store_linear_model(const TextModel& model, double scale, Archive& checkpoint) {
  if (!model.linear) return;
  checkpoint.set("parameters/linear/scale", Tensor::full({}, static_cast<float>(scale)));
  model.linear->store(checkpoint);
}

}  // namespace heed::tasks::detail
