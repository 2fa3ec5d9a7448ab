// The values were chosen on dev data.

#include <heed/tasks/detail/classifier/calibrator.hpp>
#include <heed/tasks/detail/classifier/few_examples.hpp>
#include <heed/tasks/detail/classifier/label_names.hpp>
#include <numeric>

namespace heed::tasks::detail {
namespace {

// A label is rare if the commonest has so many times its texts.
constexpr Index rare_ratio = 4;
// Folds are trained to find more texts of a label from these ratios on: with --class-weights, and without.
constexpr Index asked_fold_ratio = 2;
constexpr Index unasked_fold_ratio = 8;
/// A threshold is placed among the held-out mistakes that the target allows, so it wants this many.
constexpr double wanted_mistakes = 10;

double accuracy_of(const std::vector<CalibrationRow>& rows, int part) {
  const auto is_right = [&](const CalibrationRow& row) {
    return std::ranges::max_element(row.logits[part]) - row.logits[part].begin() == row.label;
  };
  return static_cast<double>(std::ranges::count_if(rows, is_right)) / static_cast<double>(rows.size());
}

std::vector<float> mixed_logits(const ClassifierModel& model, const CalibrationRow& row) {
  std::vector<float> logits = row.logits[0];
  model.mix(logits, row.logits[1]);
  return logits;
}

void set_factors(ClassifierModel& model, const Factors& factors) {
  model.head.temperature = std::clamp(1 / factors[0], 0.05, 100.0);
  model.linear_scale = Tensor::full({}, static_cast<float>(factors[1] * model.head.temperature));
}

}  // namespace

void TargetAccuracy::apply(const TrainOptions& options) {
  if (!options.target_accuracy) return;
  accuracy = in_digits(*options.target_accuracy, 7);
  if (!(accuracy > 0 && accuracy < 1))
    throw Error("the target accuracy must lie between 0 and 1, like 0.98, not {}", accuracy);
}

Calibrator::Calibrator(TextTraining& training, const TrainingTexts& texts, Examples dev)
    : training_(training),
      texts_(texts),
      dev_(dev),
      counts_(texts.labels.size()),
      weighs_all_labels_(training.hyperparameters.class_weights) {
  const TrainingRun& run = training.run;
  // Weights in the loss would spoil the probabilities, and a network that learns a rare class by heart
  // ignores them. A run that Heed 0.2 began goes on with them.
  if (!run.began_in_0_2()) training.hyperparameters.class_weights = false;
  for (const datasets::TextExample& example : texts.own) ++counts_[texts.labels.id(example.labels[0])];

  training.inherit(joined(Temperature().fields(), DecisionRule().fields()));
  const auto inherited = run.updates() ? restored<TargetAccuracy>(*run.parent()) : TargetAccuracy();
  target_ = run.resolve(inherited);
  detail::store(target_.fields(), training.description);
  if (run.updates() && run.parent()->contains("history/scores_whole_model") &&
      restored<SupervisedHyperparameters>(*run.parent()).class_weights) {
    weighs_all_labels_ = true;
    training.description.set("config/class_weights", Index{1});
  }
  if (target_.accuracy == inherited.accuracy)
    inherited_threshold_ = DecisionRule(training.description, texts.labels.size()).threshold;
  // So few texts would calibrate no better than the parent did, and each fold would rehearse all that it
  // knew.
  if (texts.counts.rehearsed > 0 && texts.own.size() < 100 && !training.calibrates_on_dev_set())
    training.is_partial_update = true;
  if (!training.is_partial_update) return;
  if (target_.accuracy != inherited.accuracy) {
    throw Error(
        "{}: a small update cannot fit a threshold; train on all the data, or give predict a --threshold",
        run.options().from);
  }
  if (run.options().class_weights)
    run.note("--class-weights: a small update keeps the decision thresholds that the model has");
}

std::vector<Index> Calibrator::held_out_counts() const {
  std::vector<Index> counts(counts_.size());
  const auto count = [&](const datasets::TextExample& example) {
    if (const Id label = texts_.labels.id(example.labels.at(0)); label != no_label) ++counts[label];
  };
  for (const EnsembleLogits& answer : training_.cross_validated) count(*answer.example);
  if (training_.calibrates_on_dev_set()) std::ranges::for_each(dev_, count);
  return counts;
}

std::vector<Id> Calibrator::rare_labels() const {
  if (training_.run.began_in_0_2()) return {};
  const std::vector<Index> held_out = held_out_counts();
  const Index largest = std::ranges::max(counts_);
  std::vector<Id> labels = indices(counts_.size());
  std::erase_if(labels, [&](Id label) {
    return counts_[label] == 0 || rare_ratio * counts_[label] > largest || held_out[label] < 8;
  });
  return labels;
}

bool Calibrator::needs_more_answers() const {
  const std::vector<Index> held_out = held_out_counts();
  const auto all = static_cast<double>(std::reduce(held_out.begin(), held_out.end()));
  if (target_.accuracy > 0 && all * (1 - target_.accuracy) < wanted_mistakes && all < 2'000) return true;
  // Unasked, folds are trained only where they take seconds.
  const bool is_quick = training_.run.parent() == nullptr && training_.corpus.lengths.total() < 200'000;
  if (!weighs_all_labels_ && !is_quick) return false;
  const Index largest = std::ranges::max(counts_);
  Index learned = 0;
  Index answered = 0;
  for (std::size_t label = 0; label < counts_.size(); ++label) {
    if ((weighs_all_labels_ ? asked_fold_ratio : unasked_fold_ratio) * counts_[label] > largest) continue;
    learned += counts_[label];
    answered += held_out[label];
  }
  return learned >= 8 && answered < (is_quick ? 60 : 30);
}

void Calibrator::learn_words(ClassifierModel& model) const {
  const TrainingRun& run = training_.run;
  // The answer for a pair lies in how its texts relate, and a script's head gives its own scores.
  if (model.reads_pairs || training_.description.contains("config/head") || run.began_in_0_2()) return;
  if (restored<NamesConfig>(training_.description).from_names) return;  // it has no typical texts
  // A class that only its name describes would seem foreign, and lose its texts to those with examples.
  if (follows_names(run) && std::ranges::min(counts_) < 4) return;
  std::optional<Familiarity> inherited;
  if (run.texts_left_behind() > 0) {
    if (!run.parent()->contains("familiarity")) return;  // what it knew would seem foreign
    inherited = naming_source(*run.parent(), [&] { return Familiarity(*run.parent(), run.old_labels()); });
  }
  model.familiarity.emplace(model, texts_.all().first(texts_.counts.real()), training_.corpus.lengths.total(),
                            dev_, inherited ? &*inherited : nullptr);
}

Factors Calibrator::prior_for(const ClassifierModel& model, double sharpened) const {
  // A probe's prior keeps its logits too small.
  if (!model.linear) return {(training_.cross_validated.empty() || !sharpening ? 1 : 1.3) / sharpened, 1};
  if (training_.run.began_in_0_2()) return {0.5, 2.5};
  // From a few examples, a network that starts from scratch learns far less than the linear model.
  const auto examples = static_cast<double>(texts_.counts.real());
  const double maturity = training_.run.parent() != nullptr ? 1 : examples / (examples + 200);
  // And the linear model knows the more, the more words new texts share with its examples.
  const double overlap = model.familiarity ? std::pow(model.familiarity->typical_share() / 0.4, 1.5) : 1;
  return {0.5 * maturity, std::clamp(2.5 * std::log(model.labels.size()) * overlap, 0.5, 6.0)};
}

// The logits of a rare class are all far below 0, so factors alone could not widen them without making it
// rarer still. It gets an offset, a multiple of the logarithm of its rarity, at which it is expected as often
// as it occurs.
void Calibrator::fit_factors(ClassifierModel& model, const std::vector<double>& trusts,
                             const Factors& prior) const {
  std::vector<double> rarity(counts_.size());
  const std::vector<Id> rare = rare_labels();
  for (const Id label : rare)
    rarity[label] =
        std::log(static_cast<double>(std::ranges::max(counts_)) / static_cast<double>(counts_[label]));
  std::vector<CalibrationRow> rows = rows_;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (std::vector<float>& part : rows[i].logits) {
      for (float& logit : part) logit *= static_cast<float>(trusts[i]);
    }
    rows[i].offsets.resize(rarity.size());
  }
  const auto fit_at = [&](double multiple) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      for (std::size_t label = 0; label < rarity.size(); ++label) {
        const double log_share = model.familiarity ? model.familiarity->log_shares()[label] : 0;
        rows[i].offsets[label] =
            static_cast<float>(std::lerp(log_share, multiple * rarity[label], trusts[i]));
      }
    }
    set_factors(model, training_.calibrate_parts(model, rows, prior));
    model.offsets = rarity;
    for (double& offset : model.offsets) offset *= multiple * model.head.temperature;
  };
  if (rare.empty()) return fit_at(0);
  double low = -1;
  double high = 3;
  for (int round = 0; round < 7; ++round) {
    const double multiple = (low + high) / 2;
    fit_at(multiple);
    double slope = multiple;  // of the negative log-likelihood, under a standard normal prior
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const std::vector<double> all = model.probabilities_of(mixed_logits(model, rows_[i]), trusts[i]);
      slope += trusts[i] *
               (std::inner_product(all.begin(), all.end(), rarity.begin(), 0.0) - rarity[rows[i].label]);
    }
    (slope > 0 ? high : low) = multiple;
  }
}

std::vector<ScoredText> Calibrator::fit_probabilities(ClassifierModel& model) {
  const double sharpened = sharpening && !training_.calibrates_on_dev_set() ? sharpening() : 1;
  std::vector<const std::string*> texts;
  rows_.clear();
  for (auto& [example, logits] : training_.held_out_answers(model)) {
    const Id label = model.labels.id(example->labels[0]);
    if (label == no_label) continue;
    for (float& logit : logits[0]) logit *= static_cast<float>(sharpened);
    rows_.push_back({label, std::move(logits)});
    texts.push_back(&example->text);
  }
  const Factors prior = prior_for(model, sharpened);
  std::vector<double> trusts(rows_.size(), 1);
  fit_factors(model, trusts, prior);
  if (model.familiarity) {  // trust depends on the logits, and then changes the best factors
    parallel_for(std::ssize(rows_), 64, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        const Encoding tokens = model.backbone->tokenizer().tokens(*texts[i], Input::raw);
        trusts[i] = model.trust_in(mixed_logits(model, rows_[i]), *texts[i], tokens,
                                   i < std::ssize(training_.cross_validated));
      }
    });
    fit_factors(model, trusts, prior);
  }
  std::vector<ScoredText> scored;
  scored.reserve(rows_.size());
  for (std::size_t i = 0; i < rows_.size(); ++i)
    scored.push_back({rows_[i].label, model.probabilities_of(mixed_logits(model, rows_[i]), trusts[i])});
  return scored;
}

void Calibrator::fit_threshold(ClassifierModel& model, const std::vector<ScoredText>& texts) {
  model.rule.threshold = 0;
  if (target_.accuracy == 0) return;
  std::vector<Confidence> answers;
  for (const auto& [truth, probabilities] : texts) {
    const auto [label, probability] = model.rule.ranked(probabilities, 1).front();
    answers.push_back({probability, label == truth});
  }
  const Ranking ranking(std::move(answers));
  cut_ = ranking.widest_with(target_.accuracy);
  const bool are_few = static_cast<double>(texts.size()) * (1 - target_.accuracy) < wanted_mistakes / 2;
  if (inherited_threshold_ > 0 && (!cut_ || are_few)) {
    cut_.reset();
    model.rule.threshold = inherited_threshold_;
  }
  if (!cut_) return;
  // It lies just below the last answer, which another batch or CPU may round differently.
  const auto next =
      std::ranges::upper_bound(ranking.cuts(), cut_->threshold, std::greater(), &Ranking::Cut::threshold);
  const double below = next == ranking.cuts().end() ? 0 : next->threshold;
  model.rule.threshold = std::max((cut_->threshold + below) / 2, cut_->threshold - 1e-3);
}

void Calibrator::fit(ClassifierModel& model) {
  training_.fit_linear_model_once(model);
  if (!std::exchange(has_learned_words_, true)) learn_words(model);
  if (training_.is_partial_update) return;
  const std::vector<ScoredText> texts = fit_probabilities(model);
  if (training_.run.began_in_0_2()) return;
  std::vector<Id> favoured = weighs_all_labels_ ? indices(counts_.size()) : rare_labels();
  std::erase_if(favoured, [&](Id label) { return !weighs_all_labels_ && !is_neglected(texts, label); });
  model.rule.fit_weights(texts, counts_, favoured);
  fit_threshold(model, texts);
}

void Calibrator::say_what_was_fitted(const ClassifierModel& model) const {
  const TrainingRun& run = training_.run;
  if (const std::vector<double>& weights = model.rule.label_weights; !weights.empty()) {
    const auto rarest = static_cast<Id>(std::ranges::max_element(weights) - weights.begin());
    const double even_odds = 1 / (1 + weights[rarest]);
    run.note(fmt::format("{}: '{:.60}' now beats the commonest label from a probability of about {:.2f}",
                         weighs_all_labels_ ? "decision thresholds"
                                            : "the model would almost never name a rare label that it ranks "
                                              "well, so it gets a decision threshold",
                         model.labels[rarest], even_odds));
    if (weights[rarest] > 2 && model.rule.threshold > 2 * even_odds) {
      run.warn(
          fmt::format("it abstains on many of the texts that it would call '{:.60}', as those answers are "
                      "less accurate than the target; treat an empty answer as a case of that label to check",
                      model.labels[rarest]));
    }
  } else if (weighs_all_labels_ && !run.began_in_0_2()) {
    run.note(fmt::format("--class-weights: no decision threshold raises the macro-F1 of {} held-out texts",
                         rows_.size()));
  }
  if (target_.accuracy == 0) return;
  if (cut_) {
    return run.note(fmt::format(
        "it abstains below the threshold {:.4f}: it answers {} of {} held-out texts, {} of them rightly",
        model.rule.threshold,
        percent(static_cast<double>(cut_->items) / static_cast<double>(rows_.size()), 1), rows_.size(),
        percent(cut_->accuracy(), 1)));
  }
  if (model.rule.threshold > 0) {
    return run.warn(
        fmt::format("{} held-out texts give no new threshold, so it keeps {:.4f}; check that with eval, or "
                    "give a larger --dev",
                    rows_.size(), model.rule.threshold));
  }
  run.warn(fmt::format(
      "no threshold gives an accuracy of {:g}%, which takes at least {} answers, on {} held-out texts. So "
      "the model has none, and answers every text; try a lower --target-accuracy, or more data",
      100 * target_.accuracy, Ranking::least_items_for(target_.accuracy), rows_.size()));
}

void Calibrator::store(const ClassifierModel& model, Archive& checkpoint) const {
  if (model.familiarity) model.familiarity->store(checkpoint);
  store_linear_model(model, model.linear_scale.item(), checkpoint);
  if (!training_.run.began_in_0_2()) checkpoint.set("history/scores_whole_model", Index{1});
  if (training_.is_partial_update) return;
  Temperature temperature = model.head;
  DecisionRule rule = model.rule;
  for (const ConfigField& inherited : rule.fields())
    checkpoint.erase(fmt::format("config/{}", inherited.name));
  detail::store(joined(temperature.fields(), rule.fields()), checkpoint);
  if (!rare_labels().empty())
    model.output.store_calibration(std::vector<double>(counts_.size(), 1), model.offsets, checkpoint);
  say_what_was_fitted(model);
  if (!model.linear || rows_.empty()) return;
  checkpoint.set("history/encoder_accuracy", accuracy_of(rows_, 0));
  checkpoint.set("history/linear_accuracy", accuracy_of(rows_, 1));
  // An export has the encoder alone.
  if (holds_bert(checkpoint)) checkpoint.set("history/encoder_temperature", fit_temperature(rows_));
}

}  // namespace heed::tasks::detail
