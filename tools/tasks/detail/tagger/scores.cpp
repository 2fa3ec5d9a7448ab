#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <heed/tasks/detail/prediction/interval.hpp>
#include <heed/tasks/detail/tagger/model.hpp>
#include <heed/tasks/detail/task_names.hpp>
#include <unordered_map>

namespace heed::tasks::detail {
namespace {

using datasets::PackedSentences;
using datasets::TaggedSentence;

Mistake word_in_context(const TaggedSentence& sentence, std::size_t place) {
  const std::vector<std::string>& words = sentence.tokens;
  constexpr std::size_t reach = 6;
  const auto join = [&](std::size_t begin, std::size_t end) {
    return fmt::format("{}", fmt::join(std::span(words).subspan(begin, end - begin), " "));
  };
  return {.text = words[place],
          .before = join(place - std::min(place, reach), place),
          .after = join(place + 1, std::min(words.size(), place + 1 + reach)),
          .line = sentence.line};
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

std::optional<Score> score_splitting(const TaggerModel& model, const PackedSentences& examples) {
  datasets::Matches matches;
  for (const TaggedSentence& example : examples.unpacked()) {
    if (example.text.empty() && !model.segmenter) continue;
    const std::string text = example.text.empty() ? run_together(example.tokens) : example.text;
    matches += datasets::match_words(example.tokens, model.split({&text, 1}, Input::raw).front().words);
  }
  return matches.expected > 0 ? std::optional(score_of(matches)) : std::nullopt;
}

/// A model's answers for labelled sentences, counted.
struct TagScores {
  Scorer scorer;
  datasets::SpanScores spans;
  /// Word → how often it was to be tagged, and how often its tag was right.
  std::unordered_map<std::string, datasets::Matches> words;
  Bootstrap sentences;  // whose words are right or wrong together
  std::function<void(const Mistake&)> on_mistake;

  TagScores(const TaggerModel& model, const PackedSentences& examples, const Progress& progress,
            std::function<void(const Mistake&)> visit = {})
      : scorer(model.head.labels), on_mistake(std::move(visit)) {
    for (std::size_t next = 0; next < examples.size();) {
      std::vector<TaggedSentence> chunk;
      std::vector<Encoding> encodings;
      for (std::size_t tokens = 0; next < examples.size() && tokens < 10'000; ++next) {
        tokens += 1 + chunk.emplace_back(examples[next]).tokens.size();
        encodings.push_back(model.backbone->tokenizer().encode_words(chunk.back().tokens));
      }
      const auto answers = model.answer(encodings, progress);
      for (std::size_t i = 0; i < chunk.size(); ++i) add(model, chunk[i], answers[i]);
    }
  }

  void add(const TaggerModel& model, const TaggedSentence& example, const std::vector<Answer>& answers) {
    const std::vector<std::string> tags = model.head.names(answers);
    const datasets::Matches before = spans.total;
    if (model.has_spans) spans.add(example.tags, tags);
    datasets::Matches of_sentence;
    for (std::size_t i = 0; i < tags.size(); ++i) {
      if (example.tags[i] == "_") continue;
      scorer.add(example.tags[i], answers[i].label, answers[i].probability,
                 [&] { return word_in_context(example, i); });
      of_sentence += {1, 1, tags[i] == example.tags[i] ? 1 : 0};
      if (on_mistake && tags[i] != example.tags[i]) {
        Mistake mistake = word_in_context(example, i);
        mistake.expected = example.tags[i];
        mistake.predicted = tags[i];
        mistake.probability = answers[i].probability;
        on_mistake(mistake);
      }
      words[example.tokens[i]] += {.expected = 1, .correct = tags[i] == example.tags[i] ? 1 : 0};
    }
    const datasets::Matches& after = spans.total;
    if (model.has_spans)
      of_sentence = {after.expected - before.expected, after.predicted - before.predicted,
                     after.correct - before.correct};
    sentences.add(of_sentence.expected, of_sentence.predicted, of_sentence.correct);
  }
};

}  // namespace

Evaluation TaggerModel::evaluate(const PackedSentences& examples,
                                 const std::function<void(const Mistake&)>& on_mistake) const {
  const TagScores scores(*this, examples, unobserved, on_mistake);
  Evaluation result = scores.scorer.result(tagger_task);
  if (has_spans) result.spans = score_of(scores.spans.total);
  result.interval = scores.sentences.interval_of_f1();
  result.words = score_splitting(*this, examples);
  if (!training_words) return result;

  const datasets::Vocabulary rare(training_words->rare);
  const datasets::Vocabulary ambiguous(training_words->ambiguous);
  datasets::Matches of_unseen;
  datasets::Matches of_ambiguous;
  for (const auto& [word, matches] : scores.words) {
    const std::string form = backbone->tokenizer().rules().form(word);
    if (!backbone->tokenizer().has_learned(form) && !rare.contains(form)) of_unseen += matches;
    if (ambiguous.contains(form)) of_ambiguous += matches;
  }
  result.unseen = {of_unseen.recall(), of_unseen.expected};
  result.ambiguous = {of_ambiguous.recall(), of_ambiguous.expected};
  return result;
}

DevScore TaggerModel::dev_score(const PackedSentences& examples, const Progress& progress) const {
  const TagScores scores(*this, examples, progress);
  return has_spans ? scores.scorer.span_f1(scores.spans.total) : scores.scorer.accuracy();
}

}  // namespace heed::tasks::detail
