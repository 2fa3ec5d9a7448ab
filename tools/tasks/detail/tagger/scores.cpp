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

/// Like "PER Ann Lee, LOC Rome": those of `spans` that overlap `span`.
std::string rivals_of(const datasets::TagSpan& span, const std::vector<datasets::TagSpan>& spans,
                      const TaggedSentence& sentence) {
  std::vector<std::string> rivals;
  for (const auto& [begin, end, type] : spans) {
    if (begin < span.end && end > span.begin)
      rivals.push_back(fmt::format("{}: {}", type, words_in_context(sentence.tokens, begin, end, 0).text));
  }
  return fmt::format("{}", fmt::join(rivals, ", "));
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
  WorstMistakes missed;
  WorstMistakes spurious;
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
      model.answer(
          encodings, [&](std::size_t i, const DecodedTags& decoded) { add(model, chunk[i], decoded); },
          progress);
    }
  }

  void add(const TaggerModel& model, const TaggedSentence& example, const DecodedTags& decoded) {
    const std::vector<std::string> tags = model.head.names(decoded);
    datasets::Matches of_sentence;
    for (std::size_t i = 0; i < tags.size(); ++i) {
      if (example.tags[i] == "_") continue;
      const auto locate = [&] { return words_in_context(example.tokens, i, i + 1, example.line); };
      scorer.add(example.tags[i], decoded.tags[i], decoded.probability(i), locate);
      const datasets::Matches of_word{1, 1, tags[i] == example.tags[i] ? 1 : 0};
      of_sentence += of_word;
      words[example.tokens[i]] += of_word;
      if (!on_mistake || of_word.correct > 0) continue;
      Mistake mistake = locate();
      mistake.expected = example.tags[i];
      mistake.predicted = tags[i];
      mistake.probability = decoded.probability(i);
      on_mistake(mistake);
    }
    if (model.has_spans) {
      spans.add(example.tags, tags);
      of_sentence = add_wrong_spans(model, example, decoded, datasets::bio_spans(tags));
    }
    sentences.add(of_sentence.expected, of_sentence.predicted, of_sentence.correct);
  }

  datasets::Matches add_wrong_spans(const TaggerModel& model, const TaggedSentence& example,
                                    const DecodedTags& decoded,
                                    const std::vector<datasets::TagSpan>& predicted) {
    const std::vector<datasets::TagSpan> expected = datasets::bio_spans(example.tags);
    const auto add_to = [&](WorstMistakes& list, const datasets::TagSpan& span, double probability) {
      list.add(probability, [&] {
        Mistake mistake = words_in_context(example.tokens, span.begin, span.end, example.line);
        mistake.expected = &list == &missed ? span.type : rivals_of(span, expected, example);
        mistake.predicted = &list == &missed ? rivals_of(span, predicted, example) : span.type;
        mistake.probability = probability;
        return mistake;
      });
    };
    datasets::Matches matches{std::ssize(expected), std::ssize(predicted)};
    for (const datasets::TagSpan& span : expected) {
      if (has_span(predicted, span)) {
        ++matches.correct;
      } else {
        add_to(missed, span, model.head.weakest_link(decoded, span));
      }
    }
    for (const datasets::TagSpan& span : predicted) {
      if (!has_span(expected, span)) add_to(spurious, span, model.probability_of(decoded, span));
    }
    return matches;
  }
};

}  // namespace

Evaluation TaggerModel::evaluate(const PackedSentences& examples,
                                 const std::function<void(const Mistake&)>& on_mistake,
                                 const Progress& progress) const {
  const TagScores scores(*this, examples, progress, on_mistake);
  Evaluation result = scores.scorer.result(tagger_task);
  if (has_spans) result.spans = score_of(scores.spans.total);
  for (const auto& [type, matches] : scores.spans.by_type) result.span_types[type] = score_of(matches);
  result.missed_spans = scores.missed.all;
  result.spurious_spans = scores.spurious.all;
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
