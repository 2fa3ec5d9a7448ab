#include <cctype>
#include <heed/tasks/detail/prediction/interval.hpp>
#include <heed/tasks/detail/prediction/scorer.hpp>
#include <heed/tasks/detail/privacy/scrub.hpp>
#include <heed/tasks/detail/tagger/model.hpp>
#include <unordered_map>

namespace heed::tasks::detail {
namespace {

using datasets::PackedSentences;
using datasets::TaggedSentence;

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

std::string raw_text_of(const TaggedSentence& example, const TaggerModel& model) {
  if (!example.text.empty()) return example.text;
  return model.segmenter ? run_together(example.tokens) : join(example.tokens, " ");
}

std::optional<Score> score_splitting(const TaggerModel& model, const PackedSentences& examples) {
  datasets::Matches matches;
  for (const TaggedSentence& example : examples.unpacked()) {
    if (example.text.empty() && !model.segmenter) continue;
    const std::string text = raw_text_of(example, model);
    matches += datasets::match_words(example.tokens, model.split({&text, 1}, Input::raw).front().words);
  }
  return matches.expected > 0 ? std::optional(score_of(matches)) : std::nullopt;
}

/// A sentence as the file has it, or as the model has split and tagged it.
struct TaggedWords {
  std::span<const std::string> words;
  std::vector<std::string> tags;
  /// Where each word lies: in characters if the two sides may differ in their words, and else by its number.
  std::vector<datasets::TagSpan> extents{};
  std::vector<datasets::TagSpan> spans{};  // of words
  std::vector<datasets::TagSpan> span_extents{};
  std::vector<Index> paragraphs{};  // the words that start one

  void locate(const std::string* text) {
    for (Index i = 0; text == nullptr && i < std::ssize(words); ++i) extents.push_back({i, i + 1, {}});
    if (text == nullptr) return;
    paragraphs = paragraph_starts(words, *text);
    for (const WordOffsets& word : offsets_of(words, *text)) extents.push_back({word.begin, word.end, {}});
  }

  /// The word in which `extent` begins, or else the next or the last.
  std::size_t word_at(const datasets::TagSpan& extent) const {
    const auto found = std::ranges::upper_bound(extents, extent.begin, {}, &datasets::TagSpan::end);
    return std::min<std::size_t>(found - extents.begin(), extents.size() - 1);
  }

  void find_spans(const TaggedWords& expected) {
    std::vector<std::string> truth;
    truth.reserve(extents.size());
    for (const datasets::TagSpan& extent : extents) truth.push_back(expected.tags[expected.word_at(extent)]);
    spans = cut_at(paragraphs, datasets::bio_spans(tags, truth));
    for (const auto& [begin, end, type] : spans)
      span_extents.push_back({extents[begin].begin, extents[end - 1].end, type});
  }

  /// Like "PER: Ann Lee, LOC: Rome": its spans that overlap `extent`.
  std::string rivals_of(const datasets::TagSpan& extent) const {
    std::vector<std::string> rivals;
    auto rival = std::ranges::upper_bound(span_extents, extent.begin, {}, &datasets::TagSpan::end);
    for (; rival != span_extents.end() && rival->begin < extent.end; ++rival) {
      const auto& [begin, end, type] = spans[rival - span_extents.begin()];
      rivals.push_back(fmt::format("{}: {}", type, words_in_context(words, begin, end, 0).text));
    }
    return join(rivals, ", ");
  }
};

/// A model's answers for labelled sentences, counted.
class TagScores {
 public:
  TagScores(const TaggerModel& model, const PackedSentences& examples, const TagScoring& scoring,
            const OnProgress& progress)
      : scorer(model.head.labels), model_(model), scoring_(scoring) {
    for_each_chunk(
        model, examples, [&](const std::vector<TaggedSentence>& chunk, std::vector<Encoding>& encodings) {
          std::vector<std::string> texts;
          texts.reserve(chunk.size());
          for (const TaggedSentence& example : chunk)
            texts.push_back(scoring.from_text || example.is_raw ? raw_text_of(example, model) : "");
          for (std::size_t i = 0; Encoding & found : model.split(texts, Input::raw)) {
            if (found.words.empty()) texts[i].clear();
            if (!found.words.empty()) encodings[i] = std::move(found);
            ++i;
          }
          const auto count = [&](std::size_t i, const DecodedTags& decoded) {
            add(chunk[i], encodings[i].words, decoded, texts[i].empty() ? nullptr : &texts[i]);
          };
          model.answer(encodings, count, progress);
        });
  }

  Scorer scorer;
  datasets::SpanScores spans;
  /// Word → how often it was to be tagged, and how often its tag was right.
  std::unordered_map<std::string, datasets::Matches> words;
  WorstMistakes missed;
  WorstMistakes spurious;
  Bootstrap sentences;  // whose words are right or wrong together

 private:
  void add(const TaggedSentence& example, std::span<const std::string> found, DecodedTags decoded,
           const std::string* text) {
    if (example.tokens.empty()) return;
    std::ranges::replace_if(
        decoded.tags, [&](Id tag) { return scoring_.as_outside.contains(tag); }, model_.head.labels.id("O"));
    TaggedWords expected{example.tokens, example.tags};
    TaggedWords predicted{found, model_.head.names(decoded)};
    expected.locate(text);
    predicted.locate(text);
    const datasets::Matches of_words = add_words(expected, predicted, decoded, example.line);
    const datasets::Matches of_sentence =
        model_.has_spans ? add_spans(expected, predicted, decoded, example.line) : of_words;
    sentences.add(of_sentence.expected, of_sentence.predicted, of_sentence.correct);
  }

  /// A word that the model has split otherwise is wrong, unless it is rightly outside all spans.
  datasets::Matches add_words(const TaggedWords& expected, const TaggedWords& predicted,
                              const DecodedTags& decoded, std::size_t line) {
    datasets::Matches of_sentence;
    for (std::size_t i = 0; i < expected.tags.size(); ++i) {
      const std::string& tag = expected.tags[i];
      if (tag == "_") continue;
      std::size_t own = predicted.word_at(expected.extents[i]);
      // Several words may share an extent, as "à" and "le" do in "au".
      for (std::size_t k = i; k > 0 && expected.extents[k - 1] == expected.extents[i]; --k)
        own = std::min(own + 1, predicted.tags.size() - 1);
      const bool is_whole =
          predicted.extents[own] == expected.extents[i] || (model_.has_spans && predicted.tags[own] == "O");
      const auto locate = [&] { return words_in_context(expected.words, i, i + 1, line); };
      scorer.add(tag, is_whole ? decoded.tags[own] : scorer.no_answer("(split otherwise)"),
                 decoded.probability(own), locate);
      const datasets::Matches of_word{1, 1, is_whole && predicted.tags[own] == tag ? 1 : 0};
      of_sentence += of_word;
      words[expected.words[i]] += of_word;
      if (!scoring_.on_mistake || of_word.correct > 0) continue;
      Mistake mistake = locate();
      mistake.expected = tag;
      mistake.predicted = predicted.tags[own];
      mistake.probability = decoded.probability(own);
      scoring_.on_mistake(mistake);
    }
    return of_sentence;
  }

  datasets::Matches add_spans(TaggedWords& expected, TaggedWords& predicted, const DecodedTags& decoded,
                              std::size_t line) {
    expected.find_spans(expected);
    predicted.find_spans(expected);
    const auto add_mistake = [&](const TaggedWords& side, std::size_t i, double probability) {
      const bool is_missed = &side == &expected;
      (is_missed ? missed : spurious).add(probability, [&] {
        const auto& [begin, end, type] = side.spans[i];
        Mistake mistake = words_in_context(side.words, begin, end, line);
        mistake.expected = is_missed ? type : expected.rivals_of(side.span_extents[i]);
        mistake.predicted = is_missed ? predicted.rivals_of(side.span_extents[i]) : type;
        mistake.probability = probability;
        return mistake;
      });
    };
    for (std::size_t i = 0; const datasets::TagSpan& extent : expected.span_extents) {
      const auto first = static_cast<Index>(predicted.word_at(extent));
      const auto last = static_cast<Index>(predicted.word_at({extent.end - 1, extent.end, {}}));
      if (!has_span(predicted.span_extents, extent))
        add_mistake(expected, i, model_.head.weakest_link(decoded, {first, last + 1, extent.type}));
      ++i;
    }
    for (std::size_t i = 0; i < predicted.spans.size(); ++i) {
      if (!has_span(expected.span_extents, predicted.span_extents[i]))
        add_mistake(predicted, i, model_.probability_of(decoded, predicted.spans[i]));
    }
    return datasets::detail::add_spans(spans, expected.span_extents, predicted.span_extents);
  }

  const TaggerModel& model_;
  const TagScoring& scoring_;
};

void add_parts(const TaggerModel& model, const TagScores& scores, LabelScores& result) {
  const WordTokenizer& tokenizer = model.backbone->tokenizer();
  const auto& [rare, ambiguous] = model.training_words.value();
  datasets::Matches of_unseen;
  datasets::Matches of_ambiguous;
  for (const auto& [word, matches] : scores.words) {
    const std::string form = tokenizer.rules().form(word);
    if (!tokenizer.has_learned(form) && !std::ranges::binary_search(rare, word_hash(form)))
      of_unseen += matches;
    if (std::ranges::binary_search(ambiguous, word_hash(form))) of_ambiguous += matches;
  }
  result.unseen = {of_unseen.recall(), of_unseen.expected};
  result.ambiguous = {of_ambiguous.recall(), of_ambiguous.expected};
}

/// A span with wrong ends or a wrong type is both missed and spurious.
void add_spans(const TagScores& scores, ReportData& report) {
  NamedScores types;
  for (const auto& [type, matches] : scores.spans.by_type) types.emplace_back(type, score_of(matches));
  report.add("span_types", {"type", "Spans by type", "A span is right if both its words and its type are.",
                            std::move(types)});
  std::ranges::reverse(report.classes);  // the spans come first
  report.mistakes.insert(
      report.mistakes.begin(),
      {{"Missed spans",
        "In the data, but not found as such. Those where the model is surest of its own tags come first.",
        scores.missed.all},
       {"Spurious spans", "Found, but not in the data as such. The most confident first.",
        scores.spurious.all}});
}

}  // namespace

Report TaggerModel::evaluate(const PackedSentences& examples, const TagScoring& scoring,
                             const OnProgress& progress) const {
  const TagScores scores(*this, examples, scoring, progress);
  LabelScores result = scores.scorer.result();
  if (has_spans) result.spans = score_of(scores.spans.total);

  result.interval = scores.sentences.interval_of_f1();
  result.words = score_splitting(*this, examples);
  if (training_words) add_parts(*this, scores, result);

  ReportData report = report_of(std::move(result), "words");
  if (has_spans) add_spans(scores, report);
  return reported(std::move(report), tagger_name);
}

DevScore TaggerModel::dev_score(const PackedSentences& examples, const TagScoring& scoring,
                                const OnProgress& progress) const {
  const TagScores scores(*this, examples, scoring, progress);
  return has_spans ? scores.scorer.span_f1(scores.spans.total) : scores.scorer.accuracy();
}

}  // namespace heed::tasks::detail
