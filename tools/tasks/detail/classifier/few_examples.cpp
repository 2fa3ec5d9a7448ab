#include <heed/tasks/detail/classifier/few_examples.hpp>
#include <heed/tasks/detail/classifier/label_names.hpp>
#include <heed/tasks/detail/folders/sentence_folder.hpp>
#include <heed/tasks/detail/training/folds.hpp>

namespace heed::tasks::detail {
namespace {

Tensor one_hot(const datasets::Vocabulary& labels, Examples examples) {
  Tensor truth = Tensor::zeros({std::ssize(examples), labels.size()});
  for (float* row = truth.mutable_data(); const datasets::TextExample& example : examples) {
    row[labels.id(example.labels[0])] = 1;
    row += labels.size();
  }
  return truth;
}

struct Probe {
  Tensor weight;
  Tensor bias;
};

// Logistic regression by Nesterov's method. The vectors have length 1, so a step of 1 cannot overshoot.
// If there are `centres` from the labels' names, the examples move those, and the regression only corrects
// them: left to itself, it would favour the classes that happen to have examples.
Probe fit_probe(const Tensor& vectors, const Tensor& truth, const Tensor& centres,
                const OnProgress& progress) {
  const auto count = static_cast<float>(vectors.shape()[0]);
  float prior_variance = 10;  // of a weight
  Tensor weight = Tensor::zeros({truth.shape()[1], vectors.shape()[1]});
  Tensor prior_mean = weight;
  if (centres.defined()) {
    const float scale = std::sqrt(max(sum(centres * centres, 1)).item());
    prior_mean = normalize((normalize(centres) * 2) + matmul(transpose(truth), vectors)) * scale;
    const Tensor counts = sum(truth, 0);
    prior_variance *= readiness_of(counts.values());
  }
  const float decay = 1 / std::max(prior_variance * count, 1.0F);
  Tensor bias = Tensor::zeros({truth.shape()[1]});
  Tensor weight_ahead = weight;
  Tensor bias_ahead = bias;
  for (int step = 0; step < 400; ++step) {
    const Tensor errors =
        (softmax(matmul(vectors, transpose(prior_mean + weight_ahead)) + bias_ahead) - truth) / count;
    const Tensor new_weight = (weight_ahead * (1 - decay)) - matmul(transpose(errors), vectors);
    const Tensor new_bias = centres.defined() ? bias : bias_ahead - sum(errors, 0);
    const float momentum = static_cast<float>(step) / static_cast<float>(step + 3);
    weight_ahead = new_weight + ((new_weight - weight) * momentum);
    bias_ahead = new_bias + ((new_bias - bias) * momentum);
    weight = new_weight;
    bias = new_bias;
    progress(0);
  }
  return {prior_mean + weight, bias};
}

Tensor vectors_of(const ClassifierModel& model, Examples examples, const OnProgress& progress) {
  const Backbone& backbone = *model.backbone;
  std::vector<Encoding> texts;
  texts.reserve(examples.size());
  for (const datasets::TextExample& example : examples)
    texts.push_back(backbone.tokenizer().tokens(example.text, Input::raw));
  Tensor vectors = Tensor::zeros({std::ssize(examples), backbone.width()});
  const auto forward = [&](const datasets::Batch& batch) { return model.text_vectors(batch); };
  const auto keep = [&, rows = vectors.mutable_data()](std::size_t i, std::span<float> vector) {
    std::ranges::copy(vector, rows + (i * vector.size()));
  };
  predict_texts(backbone, texts, forward, keep, progress);
  return vectors;
}

std::vector<EnsembleLogits> cross_validate_head(const ClassifierModel& model, Examples examples,
                                                const Tensor& vectors, const Tensor& centres,
                                                const OnProgress& progress) {
  constexpr std::size_t folds = 8;
  constexpr std::size_t enough = 1000;
  const std::vector<std::size_t> fold_of = deal_into_folds(examples, folds, 1);
  const Tensor truth = one_hot(model.labels, examples);
  std::vector<EnsembleLogits> answers;
  for (std::size_t fold = 0; fold < folds && answers.size() < enough; ++fold) {
    std::vector<Id> learned;
    for (Id i = 0; i < std::ssize(examples); ++i) {
      if (fold_of[i] != fold) learned.push_back(i);
    }
    if (learned.empty() || learned.size() == examples.size()) continue;
    const auto [weight, bias] =
        fit_probe(gather(vectors, 0, learned), gather(truth, 0, learned), centres, progress);
    const Tensor logits = linear(vectors, weight, bias);
    for (std::size_t i = 0, labels = bias.size(); i < examples.size(); ++i) {
      const auto row = logits.values().subspan(i * labels, labels);
      if (fold_of[i] == fold)
        answers.push_back({&examples[i], {{{row.begin(), row.end()}, std::vector<float>(labels)}}});
    }
  }
  return answers;
}

/// Those of a parent that was made from names, with zeros for new labels; or none.
Tensor inherited_centres(const ClassifierModel& model, const TrainingRun& run) {
  if (!follows_names(run)) return {};
  const Tensor old = slice(model.output.linear.weight, 0, 0, run.old_labels());
  return concatenate({old, Tensor::zeros({model.labels.size() - run.old_labels(), old.shape()[1]})}, 0);
}

/// The root mean square of the logits, each around the mean of its text.
double spread_of(const Tensor& logits) {
  const Tensor centred = logits - mean(logits, 1, KeepAxis::yes);
  return std::max(1e-6F, std::sqrt(mean(centred * centred).item()));
}

}  // namespace

float readiness_of(std::span<const float> counts) {
  float covered = 0;
  float filled = 0;
  for (const float count : counts) {
    covered += std::min(count, 1.0F) / static_cast<float>(counts.size());
    filled += std::min(count / 8, 1.0F) / static_cast<float>(counts.size());
  }
  return covered * covered * filled;
}

bool follows_names(const TrainingRun& run) {
  return run.updates() && restored<NamesConfig>(*run.parent()).from_names && run.options().teacher.empty();
}

bool are_few(Index texts, Id labels, const TrainingRun& run) {
  if (follows_names(run)) return true;
  return texts <= 64 * Index{labels} && run.options().teacher.empty() && !run.updates() &&
         run.options().head.empty();
}

bool learns_from_few(Examples examples, const TrainingRun& run) {
  return run.parent() != nullptr && is_sentence_encoder(*run.parent()) && !has_pairs(examples) &&
         are_few(std::ssize(examples), labels_of(examples).size(), run);
}

void tune_under_probe(ClassifierModel& model, TextTraining& training, Examples examples,
                      const Tensor& centres, std::function<double()>& sharpening) {
  if (!centres.defined())
    training.run.note("few examples a class: tuning the sentence encoder's own vectors");
  model.parameters.freeze("head");
  training.dev.steps_between_scores =
      std::numeric_limits<int>::max();  // scoring takes far longer than an epoch
  training.on_start = [&, examples, centres] {
    const OnProgress progress = training.run.progress("fitting the head", std::ssize(examples));
    const Tensor vectors = vectors_of(model, examples, progress);
    Probe head{{}, Tensor::zeros({model.labels.size()})};
    if (centres.defined()) {
      head.weight = centres;
    } else {
      const Tensor known = inherited_centres(model, training.run);
      if (!training.calibrates_on_dev_set())
        training.cross_validated = cross_validate_head(model, examples, vectors, known, progress);
      head = fit_probe(vectors, one_hot(model.labels, examples), known, progress);
    }
    model.output.linear.weight.assign(head.weight);
    model.output.linear.bias.assign(head.bias);

    // Tuning widens the logits of new texts about as much as those of the examples.
    const Examples sample = examples.first(std::min<std::size_t>(examples.size(), 200));
    const double before = spread_of(model.output.logits(slice(vectors, 0, 0, std::ssize(sample))));
    sharpening = [&, sample, before] {
      return spread_of(model.output.logits(vectors_of(model, sample, no_progress))) / before;
    };
  };
}

}  // namespace heed::tasks::detail
