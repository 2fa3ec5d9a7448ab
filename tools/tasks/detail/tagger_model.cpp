#include <algorithm>
#include <cctype>
#include <heed/core/error.hpp>
#include <heed/datasets/segmentation.hpp>
#include <heed/datasets/spans.hpp>
#include <heed/tasks/detail/scorer.hpp>
#include <heed/tasks/detail/tagger_model.hpp>

namespace heed::tasks::detail {
namespace {

using datasets::TaggedSentence;
using datasets::Tokens;

std::vector<Id> best_of_each_row(std::span<const float> logits, Id labels) {
  std::vector<Id> best;
  for (auto row = logits.begin(); row != logits.end(); row += labels) {
    best.push_back(static_cast<Id>(std::max_element(row, row + labels) - row));
  }
  return best;
}

Mistake word_in_context(const std::vector<std::string>& words, std::size_t place) {
  constexpr std::size_t reach = 6;
  const auto join = [&](std::size_t begin, std::size_t end) {
    std::string text;
    for (std::size_t i = begin; i < end; ++i) text.append(i > begin ? " " : "").append(words[i]);
    return text;
  };
  return {.text = words[place],
          .before = join(place - std::min(place, reach), place),
          .after = join(place + 1, std::min(words.size(), place + 1 + reach))};
}

/// Words as an unspaced script writes them: a space is left only between Latin letters or digits.
std::string run_together(const std::vector<std::string>& words) {
  const auto is_latin = [](char byte) { return std::isalnum(static_cast<unsigned char>(byte)) != 0; };
  std::string text;
  for (const std::string& word : words) {
    if (!text.empty() && is_latin(text.back()) && is_latin(word[0])) text += ' ';
    text += word;
  }
  return text;
}

std::optional<Score> score_splitting(const TaggerModel& model, std::span<const TaggedSentence> examples) {
  datasets::Matches matches;
  for (const TaggedSentence& example : examples) {
    if (example.text.empty() && !model.segment_lexicon) continue;
    const std::string text = example.text.empty() ? run_together(example.tokens) : example.text;
    matches += datasets::match_words(example.tokens, model.split({&text, 1}, Input::raw).front().surface);
  }
  return matches.expected > 0 ? std::optional(score_of(matches)) : std::nullopt;
}

/// A model's answers for labelled sentences, counted.
struct TagScores {
  Scorer scorer;
  datasets::SpanScores spans;
  /// Form → how often it was to be tagged, and how often its tag was right.
  std::map<std::string, datasets::Matches> forms;

  TagScores(const TaggerModel& model, std::span<const TaggedSentence> examples)
      : scorer(model.blueprint.lexicon.labels) {
    constexpr std::size_t at_once = 512;
    for (std::size_t begin = 0; begin < examples.size(); begin += at_once) {
      add(model, examples.subspan(begin, std::min(at_once, examples.size() - begin)));
    }
  }

  void add(const TaggerModel& model, std::span<const TaggedSentence> examples) {
    std::vector<Tokens> sentences;
    for (const TaggedSentence& example : examples) {
      if (example.tags.size() != example.tokens.size()) {
        throw Error("a sentence has {} tokens but {} tags", example.tokens.size(), example.tags.size());
      }
      sentences.push_back(model.blueprint.lexicon.tokenizer.from_words(example.tokens));
    }
    const auto answers = model.answer(sentences);
    for (std::size_t s = 0; s < examples.size(); ++s) {
      const TaggedSentence& example = examples[s];
      const std::vector<std::string> tags = model.names(answers[s]);
      if (model.bio) spans.add(example.tags, tags);
      for (std::size_t i = 0; i < tags.size(); ++i) {
        if (example.tags[i] == "_") continue;
        scorer.add(example.tags[i], answers[s][i].tag, answers[s][i].probability,
                   [&] { return word_in_context(example.tokens, i); });
        forms[sentences[s].forms[i]] += {.expected = 1, .correct = tags[i] == example.tags[i] ? 1 : 0};
      }
    }
  }

  Accuracy accuracy_on(const std::function<bool(const std::string&)>& counts) const {
    datasets::Matches total;
    for (const auto& [form, matches] : forms) {
      if (counts(form)) total += matches;
    }
    return {total.recall(), total.expected};
  }
};

}  // namespace

TaggerModel::TaggerModel(Blueprint plan, const ParametersOptions& options)
    : blueprint(std::move(plan)),
      parameters(options),
      network(make_network(parameters, blueprint)),
      bio(datasets::is_bio(blueprint.lexicon.labels.entries())) {
  if (!blueprint.lexicon.tokenizer.needs_segmenter()) return;
  datasets::Lexicon& lexicon = segment_lexicon.emplace(blueprint.lexicon);
  lexicon.labels = datasets::Vocabulary({"B", "E", "M", "S"});
  lexicon.features = blueprint.recipe.segment_features;
}

std::vector<Tokens> TaggerModel::split(std::span<const std::string> texts, Input input) const {
  const datasets::Tokenizer& tokenizer = blueprint.lexicon.tokenizer;
  if (!segment_lexicon || input == Input::pretokenized) return tokenize(blueprint, texts, input);
  std::vector<Tokens> sentences;
  sentences.reserve(texts.size());
  for (const auto& text : texts)
    sentences.push_back(tokenizer.from_words(datasets::segmentation_units(text)));
  const auto logits = token_logits(blueprint, *segment_lexicon, sentences,
                                   [&](const auto& batch) { return network->segmentation_logits(batch); });
  for (std::size_t i = 0; i < texts.size(); ++i) {
    std::vector<std::string> tags;
    for (const Id tag : best_of_each_row(logits[i], segment_lexicon->labels.size())) {
      tags.push_back(segment_lexicon->labels[tag]);
    }
    sentences[i] = tokenizer.from_words(datasets::segment(texts[i], tags));
  }
  return sentences;
}

std::vector<std::vector<TaggerModel::Answer>> TaggerModel::answer(std::span<const Tokens> sentences) const {
  const datasets::Vocabulary& labels = blueprint.lexicon.labels;
  const std::size_t width = labels.entries().size();
  std::vector<std::vector<Answer>> result;
  result.reserve(sentences.size());
  // A published head keeps its own answers: some are trained to begin a span with I.
  const bool mends_spans = bio && blueprint.knows_words() && !blueprint.iob1;
  const auto forward = [&](const datasets::Batch& batch) { return network->logits(batch); };
  for (const Logits& logits : token_logits(blueprint, blueprint.lexicon, sentences, forward)) {
    auto& answers = result.emplace_back();
    for (const Id tag : mends_spans ? datasets::best_bio_path(logits, labels.entries())
                                    : best_of_each_row(logits, labels.size())) {
      const auto row = std::span(logits).subspan(answers.size() * width, width);
      answers.push_back({tag, probabilities(row)[static_cast<std::size_t>(tag)]});
    }
  }
  return result;
}

std::vector<std::string> TaggerModel::names(const std::vector<Answer>& answers) const {
  std::vector<std::string> tags;
  tags.reserve(answers.size());
  for (const Answer& answer : answers) tags.push_back(blueprint.lexicon.labels[answer.tag]);
  return tags;
}

Evaluation TaggerModel::evaluate(std::span<const TaggedSentence> examples) const {
  const TagScores scores(*this, examples);
  Evaluation result = scores.scorer.result(blueprint.task);
  if (bio) result.spans = score_of(scores.spans.total);
  result.words = score_splitting(*this, examples);
  if (!blueprint.knows_words()) return result;

  const datasets::Vocabulary rare(blueprint.rare_words);
  const datasets::Vocabulary ambiguous(blueprint.ambiguous_words);
  result.unseen = scores.accuracy_on([&](const std::string& form) {
    const Id id = blueprint.lexicon.words.id(form);
    return (id == 0 || id >= blueprint.learned_words) && !rare.contains(form);
  });
  result.ambiguous = scores.accuracy_on([&](const std::string& form) { return ambiguous.contains(form); });
  return result;
}

double TaggerModel::dev_score(std::span<const TaggedSentence> examples) const {
  const TagScores scores(*this, examples);
  const double accuracy = scores.scorer.result(blueprint.task).accuracy;
  return scores.scorer.with_tie_break(bio ? scores.spans.total.f1() : accuracy);
}

}  // namespace heed::tasks::detail
