#include <algorithm>
#include <heed/core/error.hpp>
#include <heed/datasets/segmentation.hpp>
#include <heed/datasets/spans.hpp>
#include <heed/datasets/split.hpp>
#include <heed/tasks/detail/fit.hpp>
#include <heed/tasks/detail/piece_corpus.hpp>
#include <heed/tasks/detail/start.hpp>
#include <heed/tasks/detail/tagger_model.hpp>
#include <heed/tasks/model_files.hpp>
#include <heed/tasks/tagger.hpp>

namespace heed::tasks {
namespace {

using datasets::TaggedSentence;

/// Lists the words that scoring must know of: seen but rare, and seen with several tags.
void note_training_words(const datasets::Corpus& corpus, const detail::Blueprint* base,
                         detail::Blueprint& blueprint) {
  datasets::Vocabulary rare(base != nullptr ? base->rare_words : std::vector<std::string>());
  datasets::Vocabulary ambiguous(base != nullptr ? base->ambiguous_words : std::vector<std::string>());
  std::vector<Id> first_tag(corpus.word_of_form.size(), no_label);
  for (std::size_t i = 0; i < corpus.tokens.size(); ++i) {
    const auto form = static_cast<std::size_t>(corpus.tokens[i]);
    const Id word = corpus.word_of_form[form];
    if (word == 0 || word >= blueprint.learned_words) rare.add(corpus.forms[corpus.tokens[i]]);
    const Id tag = corpus.targets[i];
    if (first_tag[form] == no_label) first_tag[form] = tag;
    if (tag != no_label && tag != first_tag[form]) ambiguous.add(corpus.forms[corpus.tokens[i]]);
  }
  blueprint.rare_words = rare.entries();
  blueprint.ambiguous_words = ambiguous.entries();
}

bool most_spans_open_with_i(std::span<const TaggedSentence> sentences) {
  Index balance = 0;
  for (const TaggedSentence& sentence : sentences) {
    for (const datasets::TagSpan& span : datasets::bio_spans(sentence.tags))
      balance += sentence.tags[span.begin].starts_with('I') ? 1 : -1;
  }
  return balance > 0;
}

datasets::Corpus segmentation_corpus(std::span<const TaggedSentence> examples,
                                     const detail::Blueprint& blueprint, const datasets::Lexicon& lexicon) {
  std::vector<TaggedSentence> characters;
  characters.reserve(examples.size());
  for (const auto& example : examples) characters.push_back(datasets::segmentation_example(example.tokens));
  if (blueprint.bert) return detail::piece_corpus(characters, blueprint.bert->pieces, lexicon.labels);
  return datasets::index(characters, lexicon);
}

std::uint64_t fingerprint_of(std::span<const TaggedSentence> sentences) {
  std::uint64_t hash = fnv1a("");
  for (const TaggedSentence& sentence : sentences) {
    for (const auto& token : sentence.tokens) hash = fnv1a("\t", fnv1a(token, hash));
    for (const auto& tag : sentence.tags) hash = fnv1a("\n", fnv1a(tag, hash));
  }
  return hash;
}

bool has_a_tag(const TaggedSentence& sentence) {
  return std::ranges::any_of(sentence.tags, [](const std::string& tag) { return tag != "_"; });
}

Archive train_tagger(std::span<const TaggedSentence> examples, std::span<const TaggedSentence> dev,
                     const TrainOptions& options) {
  detail::Start start("tagger", options);
  const auto tokenizer = start.tokenizer([&] { return datasets::Tokenizer::learn(examples); });
  datasets::Corpus corpus = datasets::index(examples, datasets::IndexOptions{.tokenizer = tokenizer});
  detail::Blueprint blueprint = start.plan(corpus);
  note_training_words(corpus, start.base(), blueprint);
  blueprint.iob1 = datasets::is_bio(corpus.labels.entries()) && most_spans_open_with_i(examples);
  if (blueprint.bert)
    corpus = detail::piece_corpus(examples, blueprint.bert->pieces, blueprint.lexicon.labels);
  detail::check_example_lengths(corpus, blueprint);

  detail::TaggerModel model(std::move(blueprint), {.seed = options.seed});
  start.fill(model.parameters, model.blueprint);
  std::optional<datasets::Corpus> segmentation;
  if (model.segment_lexicon)
    segmentation = segmentation_corpus(examples, model.blueprint, *model.segment_lexicon);

  detail::Course course{.corpus = corpus,
                        .segmentation = segmentation ? &*segmentation : nullptr,
                        .network = *model.network,
                        .dev_fingerprint = fingerprint_of(dev)};
  if (std::ranges::any_of(dev, has_a_tag)) course.dev_score = [&] { return model.dev_score(dev); };
  return detail::fit(model.parameters, model.blueprint, course, start.run());
}

}  // namespace

Tagger::Tagger(const std::string& path) : Tagger(read_model(path)) {}

Tagger::Tagger(const Archive& checkpoint) {
  auto model = std::make_shared<detail::TaggerModel>(detail::read_blueprint(checkpoint, "tagger"),
                                                     ParametersOptions{.initialize = false});
  detail::load_network(checkpoint, model->parameters);
  model->history = detail::read_history(checkpoint);
  model_ = std::move(model);
}

Tagger Tagger::train(std::span<const TaggedSentence> examples, std::span<const TaggedSentence> dev,
                     const TrainOptions& options) {
  if (std::ranges::none_of(examples, has_a_tag)) throw Error("the training data has no tagged word");
  if (!dev.empty()) return Tagger(train_tagger(examples, dev, options));
  const auto split =
      datasets::hold_out(std::vector(examples.begin(), examples.end()), {.seed = options.seed});
  return Tagger(train_tagger(split.train, split.held_out, options));
}

Tagging Tagger::tag(std::string_view text, Input input) const {
  const std::string copy(text);
  return std::move(tag_all({&copy, 1}, input).front());
}

std::vector<Tagging> Tagger::tag_all(std::span<const std::string> texts, Input input) const {
  std::vector<datasets::Tokens> sentences = model_->split(texts, input);
  std::vector<Tagging> result;
  result.reserve(texts.size());
  for (const auto& answers : model_->answer(sentences)) {
    result.push_back({std::move(sentences[result.size()].surface), model_->names(answers)});
  }
  return result;
}

std::vector<std::vector<std::string>> Tagger::tag_tokens(
    std::span<const std::vector<std::string>> sentences) const {
  std::vector<datasets::Tokens> tokens;
  tokens.reserve(sentences.size());
  for (const auto& words : sentences) tokens.push_back(model_->blueprint.lexicon.tokenizer.from_words(words));
  std::vector<std::vector<std::string>> result;
  result.reserve(sentences.size());
  for (const auto& answers : model_->answer(tokens)) result.push_back(model_->names(answers));
  return result;
}

Evaluation Tagger::evaluate(std::span<const TaggedSentence> examples) const {
  return model_->evaluate(examples);
}

Explanation Tagger::explain(std::string_view text, Input input) const {
  const std::string copy(text);
  const std::vector<datasets::Tokens> sentences = model_->split({&copy, 1}, input);
  Explanation result = detail::look_inside(model_->blueprint, *model_->network, sentences.front());
  const auto answers = model_->answer(sentences);
  for (const auto& [tag, probability] : std::span(answers.front()).first(result.tokens.size())) {
    result.predictions.push_back({model_->blueprint.lexicon.labels[tag], probability});
  }
  return result;
}

const std::vector<std::string>& Tagger::labels() const {
  return model_->blueprint.lexicon.labels.entries();
}

const History& Tagger::history() const {
  return model_->history;
}

}  // namespace heed::tasks
