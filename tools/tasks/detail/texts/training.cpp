#include <heed/tasks/detail/texts/pairs.hpp>
#include <heed/tasks/detail/texts/training.hpp>

namespace heed::tasks::detail {
namespace {

using datasets::TextExample;

/// The linear model holds the n-grams of all its texts, up to 80 bytes for each token.
constexpr Index most_linear_tokens = 8'000'000;

/// The texts to index: the two of a pair follow each other.
TextsToIndex texts_to_index(Examples examples, const Taught& taught,
                            std::optional<datasets::Vocabulary> outputs) {
  TextsToIndex result{
      .are_pairs = has_pairs(examples), .outputs = std::move(outputs), .taught = taught.count};
  for (const TextExample& example : examples) {
    if (!result.outputs && example.labels.size() != 1) {
      throw Error("a classifier needs one label for each text, and example {} has {}",
                  &example - examples.data() + 1, example.labels.size());
    }
    const std::string label = result.outputs ? "" : example.labels[0];
    result.texts.push_back({example.text, label});
    if (result.are_pairs) result.texts.push_back({example.pair, label});
  }
  return result;
}

}  // namespace

TextTraining::TextTraining(TrainingRun& run, Examples examples, const Taught& taught,
                           const std::optional<datasets::Vocabulary>& outputs)
    : SupervisedTraining(run, texts_to_index(examples, taught, outputs)),
      examples_(examples),
      taught_(taught.count),
      run_settings_(taught.run_settings) {
  const std::size_t labelled = examples.size() - taught.count;
  if (outputs) {
    if (run.options().class_weights)
      throw Error("only a classifier with one label for each text has classes to weigh");
    run_settings_["answers"] = in_hex(fingerprint_of(examples.first(labelled)));
  }
  const std::size_t texts_in_example = corpus.targets.size() / examples.size();
  const std::size_t first = outputs ? 0 : labelled;
  for (std::size_t i = first * texts_in_example; i < corpus.targets.size(); ++i) {
    corpus.targets[i] =
        static_cast<Id>((outputs ? 0 : corpus.labels.size()) + (i / texts_in_example) - first);
    corpus.known_labels = corpus.targets[i] + 1;
  }
  if (texts_in_example == 2) description.set("config/pairs", Index{1});
  inherit_linear_model();
}

/// That of the model that is fine-tuned, if its task and labels stay. A run of Heed 0.2 has its own copy,
/// and may have replaced that model.
void TextTraining::inherit_linear_model() {
  const Archive* source = run.began_in_0_2() ? run.stopped() : run.parent();
  if (source == nullptr || !source->contains("linear") || source->text("task") != description.text("task"))
    return;
  const std::vector<std::string> old = list_in(*source, "labels");
  const std::vector<std::string>& labels = corpus.labels;
  if (old.size() > labels.size() || !std::equal(old.begin(), old.end(), labels.begin())) return;
  naming_source(*source, [&] {
    LinearModel linear(*source, static_cast<Id>(old.size()));
    linear.grow(static_cast<Id>(labels.size()));
    linear.store(description);
  });
}

SupervisedTraining::Job TextTraining::job_for(TextModel& model, Examples dev, TextModel::Loss loss) {
  if (has_pairs(dev) != has_pairs(examples_) && !dev.empty()) {
    throw Error("the {} set has pairs of texts, but the {} set has none", has_pairs(dev) ? "dev" : "training",
                has_pairs(dev) ? "training" : "dev");
  }
  if (has_pairs(examples_)) join_pairs(corpus, model.backbone->pair_window());
  Job job;
  job.dev = {.items = std::ssize(dev),
             .examples = std::ssize(dev),
             .fingerprint = fingerprint_of(dev, run_settings_.contains("answers"))};
  job.loss = [&, loss = std::move(loss)](const TrainingBatch& batch) {
    return model.loss(batch, hyperparameters.token_weight, loss);
  };
  job.run_settings = run_settings_;
  return job;
}

void TextTraining::fit_linear_model(TextModel& model, SvmProblem problem,
                                    const std::function<void(std::size_t, SvmProblem&)>& add_target) const {
  if (hyperparameters.linear_cost <= 0) return;
  const Id labels = model.labels.size();
  LinearModel linear =
      description.contains("linear") ? LinearModel(description, labels) : LinearModel(labels);
  std::vector<std::string_view> texts;
  const double share = most_linear_tokens / static_cast<double>(corpus.lengths.total());
  Random random = Random(run.options().seed).fork(fnv1a("linear model"));
  for (std::size_t i = 0; i < examples_.size(); ++i) {
    if (random.uniform() >= share) continue;
    texts.emplace_back(examples_[i].text);
    add_target(i, problem);
  }
  problem.costs = hyperparameters.class_weights ? balancing_weights(problem.targets, labels)
                                                : std::vector<float>(labels, 1);
  for (float& cost : problem.costs) cost *= hyperparameters.linear_cost;

  const Progress progress = run.progress("fitting the linear model", labels);
  const auto encode = [&](std::string_view text) {
    return model.backbone->tokenizer().encode(text, Input::raw);
  };
  encode_in_chunks(std::span<const std::string_view>(texts), encode, [&](const std::vector<Encoding>& chunk) {
    const std::size_t first = problem.texts.size();
    problem.texts.resize(first + chunk.size());
    parallel_for(std::ssize(chunk), 4, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) problem.texts[first + i] = linear.ngrams(chunk[i].forms);
    });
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

std::vector<PartsOfAnswer> TextTraining::parts_on(const TextModel& model, Examples dev) const {
  std::vector<TextView> texts;
  std::vector<PartsOfAnswer> parts;
  if (!DevSet{.items = std::ssize(dev)}.can_choose(hyperparameters)) return parts;
  for (const TextExample* example : even_sample(dev, model.labels.size())) {
    texts.push_back({example->text, example->pair});
    parts.push_back({example, {}});
  }
  const auto keep = [&](std::size_t i, std::span<float> logits, std::span<const float> scores) {
    parts[i].logits = {{{logits.begin(), logits.end()}, {scores.begin(), scores.end()}}};
    parts[i].logits[1].resize(logits.size());
  };
  model.predict_parts(texts, Input::raw, keep, run.progress("calibrating", std::ssize(texts)));
  return parts;
}

void store_linear_model(TextModel& model, double scale, Archive& checkpoint) {
  if (!model.linear) return;
  model.linear_scale = Tensor::full({}, static_cast<float>(scale));
  checkpoint.set("parameters/linear/scale", model.linear_scale);
  model.linear->store(checkpoint);
}

void adjust_output(TextModel& model, std::span<const double> factors, std::span<const double> offsets,
                   Archive& checkpoint) {
  // New tensors, since the parameters' own are those of the run, which may yet have to be saved as it was.
  nn::Linear& output = model.output;
  const Tensor scales(output.bias.shape(), {factors.begin(), factors.end()});
  output.weight = output.weight * reshape(scales, {scales.size(), 1});
  output.bias = (output.bias * scales) + Tensor(output.bias.shape(), {offsets.begin(), offsets.end()});
  checkpoint.set("parameters/head/weight", output.weight);
  checkpoint.set("parameters/head/bias", output.bias);
}

}  // namespace heed::tasks::detail
