#include <algorithm>
#include <cmath>
#include <heed/core/error.hpp>
#include <heed/datasets/split.hpp>
#include <heed/tasks/classifier.hpp>
#include <heed/tasks/detail/fit.hpp>
#include <heed/tasks/detail/inference.hpp>
#include <heed/tasks/detail/piece_corpus.hpp>
#include <heed/tasks/detail/scorer.hpp>
#include <heed/tasks/detail/start.hpp>
#include <heed/tasks/model_files.hpp>
#include <numeric>

namespace heed::tasks {

using datasets::LabelledText;

/// A classifier's network with all that lies between it and text.
class detail::ClassifierModel {
 public:
  ClassifierModel(Blueprint plan, const ParametersOptions& options)
      : blueprint(std::move(plan)), parameters(options), network(make_network(parameters, blueprint)) {}

  std::vector<Logits> logits(std::span<const std::string> texts, Input input) const {
    constexpr std::size_t at_once = 256;  // tokens take many times the memory of their text
    const auto forward = [&](const datasets::Batch& batch) { return network->logits(batch); };
    std::vector<Logits> result;
    while (result.size() < texts.size()) {
      const auto part = texts.subspan(result.size(), std::min(at_once, texts.size() - result.size()));
      std::ranges::move(text_logits(blueprint, part, input, forward), std::back_inserter(result));
    }
    return result;
  }

  std::vector<Logits> logits(std::span<const LabelledText> examples, Input input) const {
    std::vector<std::string> texts;
    for (const LabelledText& example : examples) texts.push_back(example.text);
    return logits(texts, input);
  }

  Scorer score(std::span<const LabelledText> examples, Input input) const {
    Scorer scorer(blueprint.lexicon.labels);
    const std::vector<Logits> all = logits(examples, input);
    for (std::size_t i = 0; i < examples.size(); ++i) {
      const std::vector<double> shares = probabilities(all[i], temperature);
      const auto best = std::ranges::max_element(shares);
      scorer.add(examples[i].label, static_cast<Id>(best - shares.begin()), *best,
                 [&] { return Mistake{.text = examples[i].text}; });
    }
    return scorer;
  }

  /// Accuracy; or macro-F1 if rare labels are to count as much as others.
  double dev_score(std::span<const LabelledText> examples) const {
    const Scorer scorer = score(examples, Input::raw);
    const Evaluation result = scorer.result(blueprint.task);
    return scorer.with_tie_break(blueprint.recipe.class_weights ? result.macro_f1 : result.accuracy);
  }

  double best_temperature(std::span<const LabelledText> examples) const {
    std::vector<Id> labels;
    for (const LabelledText& example : examples) labels.push_back(blueprint.lexicon.labels.id(example.label));
    return fit_temperature(logits(examples, Input::raw), labels);
  }

  Blueprint blueprint;
  Parameters parameters;
  std::unique_ptr<const Network> network;
  double temperature = 1;  // until a run ends
  History history;
};

namespace {

std::uint64_t fingerprint_of(std::span<const LabelledText> examples) {
  std::uint64_t hash = fnv1a("");
  for (const auto& [text, label] : examples) hash = fnv1a("\n", fnv1a(label, fnv1a("\t", fnv1a(text, hash))));
  return hash;
}

Archive train_classifier(std::span<const LabelledText> examples, std::span<const LabelledText> dev,
                         const TrainOptions& options) {
  detail::Start start("classifier", options);
  const auto tokenizer = start.tokenizer([&] { return datasets::Tokenizer::learn(examples).lower_cased(); });
  datasets::Corpus corpus = datasets::index(examples, datasets::IndexOptions{.tokenizer = tokenizer});
  if (corpus.lengths.total() == 0) throw Error("the training data has no text");
  detail::Blueprint blueprint = start.plan(corpus);
  if (corpus.labels.size() < 2)
    throw Error("a classifier needs two labels or more, and the training data has one");
  if (blueprint.bert)
    corpus = detail::piece_corpus(examples, blueprint.bert->pieces, blueprint.lexicon.labels);
  detail::check_example_lengths(corpus, blueprint);

  detail::ClassifierModel model(std::move(blueprint), {.seed = options.seed});
  start.fill(model.parameters, model.blueprint);

  detail::Course course{
      .corpus = corpus,
      .network = *model.network,
      .dev_fingerprint = fingerprint_of(dev),
      .amend = [&](Archive& best) { best.set("config/temperature", model.best_temperature(dev)); }};
  if (!dev.empty()) course.dev_score = [&] { return model.dev_score(dev); };
  return detail::fit(model.parameters, model.blueprint, course, start.run());
}

}  // namespace

Classifier::Classifier(const std::string& path) : Classifier(read_model(path)) {}

Classifier::Classifier(const Archive& checkpoint) {
  auto model = std::make_shared<detail::ClassifierModel>(detail::read_blueprint(checkpoint, "classifier"),
                                                         ParametersOptions{.initialize = false});
  detail::load_network(checkpoint, model->parameters);
  if (checkpoint.contains("config/temperature")) model->temperature = checkpoint.real("config/temperature");
  if (!std::isfinite(model->temperature) || model->temperature <= 0) {
    throw Error("{}: config/temperature must be positive", checkpoint.source());
  }
  model->history = detail::read_history(checkpoint);
  model_ = std::move(model);
}

Classifier Classifier::train(std::span<const LabelledText> examples, std::span<const LabelledText> dev,
                             const TrainOptions& options) {
  if (!dev.empty()) return Classifier(train_classifier(examples, dev, options));
  const auto split =
      datasets::hold_out(std::vector(examples.begin(), examples.end()), {.seed = options.seed});
  return Classifier(train_classifier(split.train, split.held_out, options));
}

Prediction Classifier::classify(std::string_view text, Input input) const {
  const std::string copy(text);
  return classify_all({&copy, 1}, 1, input).front().front();
}

std::vector<std::vector<Prediction>> Classifier::classify_all(std::span<const std::string> texts, int top,
                                                              Input input) const {
  if (top < 1) throw Error("classify_all: top is {}, but must be at least 1", top);
  std::vector<std::vector<Prediction>> result;
  result.reserve(texts.size());
  for (const detail::Logits& logits : model_->logits(texts, input)) {
    const std::vector<double> shares = detail::probabilities(logits, model_->temperature);
    std::vector<std::size_t> order(shares.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](std::size_t label) { return std::pair(-shares[label], label); });
    order.resize(std::min(order.size(), static_cast<std::size_t>(top)));
    auto& predictions = result.emplace_back();
    for (const std::size_t label : order) predictions.push_back({labels()[label], shares[label]});
  }
  return result;
}

Evaluation Classifier::evaluate(std::span<const LabelledText> examples, Input input) const {
  return model_->score(examples, input).result(model_->blueprint.task);
}

Explanation Classifier::explain(std::string_view text, Input input) const {
  const std::string copy(text);
  const auto tokens = detail::tokenize(model_->blueprint, {&copy, 1}, input);
  Explanation result = detail::look_inside(model_->blueprint, *model_->network, tokens.front());
  result.predictions = classify_all({&copy, 1}, model_->blueprint.lexicon.labels.size(), input).front();
  return result;
}

const std::vector<std::string>& Classifier::labels() const {
  return model_->blueprint.lexicon.labels.entries();
}

const History& Classifier::history() const {
  return model_->history;
}

}  // namespace heed::tasks
