#include <heed/tasks/detail/parser/alignment.hpp>
#include <heed/tasks/detail/parser/model.hpp>
#include <heed/tasks/detail/prediction/interval.hpp>
#include <heed/tasks/detail/prediction/mistakes.hpp>
#include <heed/tasks/detail/report/label_scores.hpp>

namespace heed::tasks::detail {
namespace {

using datasets::ParsedSentence;
using datasets::ParsedWord;

/// The features that the shared task counts, sorted.
std::vector<std::string_view> universal_features(std::string_view features) {
  static constexpr std::array<std::string_view, 21> universal{
      "Abbr",    "Animacy", "Aspect",   "Case",    "Definite", "Degree",   "Evident",
      "Foreign", "Gender",  "Mood",     "NumType", "Number",   "Person",   "Polarity",
      "Polite",  "Poss",    "PronType", "Reflex",  "Tense",    "VerbForm", "Voice"};
  std::vector<std::string_view> kept;
  while (!features.empty()) {
    const std::string_view feature = features.substr(0, features.find('|'));
    features.remove_prefix(std::min(feature.size() + 1, features.size()));
    if (std::ranges::count(universal, feature.substr(0, feature.find('='))) > 0) kept.push_back(feature);
  }
  std::ranges::sort(kept);
  return kept;
}

std::string without_subtype(const std::string& relation) {
  return relation.substr(0, relation.find(':'));
}

struct ParseMetric {
  const char* name;
  const char* key;
  bool (*is_filled)(const ParsedWord&);
  bool (*is_right)(const ParsedWord& expected, const ParsedWord& predicted, bool has_right_head);
};

/// The first that applies is the headline.
constexpr std::array<ParseMetric, 6> parse_metrics{
    {{"LAS", "las", [](const auto& word) { return word.head >= 0 && word.relation != "_"; },
      [](const auto& a, const auto& b, bool head) {
        return head && without_subtype(a.relation) == without_subtype(b.relation);
      }},
     {"UAS", "uas", [](const auto& word) { return word.head >= 0; },
      [](const auto&, const auto&, bool head) { return head; }},
     {"UPOS", "upos", [](const auto& word) { return word.upos != "_"; },
      [](const auto& a, const auto& b, bool) { return a.upos == b.upos; }},
     {"XPOS", "xpos", [](const auto& word) { return word.xpos != "_"; },
      [](const auto& a, const auto& b, bool) { return a.xpos == b.xpos; }},
     {"features", "features", [](const auto& word) { return word.features != "_"; },
      [](const auto& a, const auto& b, bool) {
        return a.features == b.features || universal_features(a.features) == universal_features(b.features);
      }},
     {"lemmas", "lemmas", [](const auto& word) { return word.lemma != "_"; },
      [](const auto& a, const auto& b, bool) { return a.lemma == "_" || a.lemma == b.lemma; }}}};

bool fills(Sentences sentences, const ParseMetric& metric) {
  return std::ranges::any_of(sentences, [&](const ParsedSentence& sentence) {
    return std::ranges::any_of(sentence.words, metric.is_filled);
  });
}

struct AlignedParses {
  LocatedText expected;
  LocatedText predicted;
  std::vector<Index> partners = align_words(expected, predicted);

  bool is_right(const ParseMetric& metric, std::size_t i) const {
    if (partners[i] < 0) return false;
    const LocatedText::Word& word = expected.words[i];
    const LocatedText::Word& partner = predicted.words[partners[i]];
    const bool has_right_head =
        word.head < 0 ? partner.head == word.head : partner.head >= 0 && partner.head == partners[word.head];
    return metric.is_right(*word.columns, *partner.columns, has_right_head);
  }

  /// Resamples sentences, whose words are right or wrong together.
  Interval interval(const ParseMetric& metric) const {
    std::vector<datasets::Matches> of_sentences(expected.sentences.size());
    for (std::size_t i = 0; i < partners.size(); ++i)
      of_sentences[expected.words[i].sentence] += {1, 0, is_right(metric, i) ? 1 : 0};
    std::size_t sentence = 0;
    for (const LocatedText::Word& word : predicted.words) {
      while (sentence + 1 < of_sentences.size() && word.token.first >= expected.sentences[sentence].second)
        ++sentence;
      ++of_sentences[sentence].predicted;
    }
    Bootstrap bootstrap;
    for (const auto& [all, found, right] : of_sentences) bootstrap.add(all, found, right);
    return bootstrap.interval_of_f1();
  }

  void add_relations(ReportData& report) const {
    std::map<std::string, datasets::Matches> relations;
    for (std::size_t i = 0; i < partners.size(); ++i)
      relations[without_subtype(expected.words[i].columns->relation)] +=
          {1, 0, is_right(parse_metrics.front(), i) ? 1 : 0};
    for (const LocatedText::Word& word : predicted.words)
      ++relations[without_subtype(word.columns->relation)].predicted;
    NamedScores rows;
    rows.reserve(relations.size());
    for (const auto& [relation, matches] : relations) rows.emplace_back(relation, score_of(matches));
    report.add("relations", {"relation", "Relations",
                             "A word is right if both its head and its relation are.", std::move(rows)});
  }

  /// The first wrong attachment of each of the first sentences that have one.
  void add_mistakes(ReportData& report, Sentences sentences) const {
    report.mistakes = {
        {"Mistakes", fmt::format("The first wrong attachment of each sentence.{}", about_wrong_labels), {}}};
    std::vector<Mistake>& mistakes = report.mistakes.back().all;
    const auto arc = [](const LocatedText& text, Index i) {
      const LocatedText::Word& word = text.words[i];
      return word.head < 0
                 ? word.columns->relation
                 : fmt::format("{} of {}", word.columns->relation, text.words[word.head].columns->form);
    };
    for (std::size_t i = 0, next_sentence = 0; i < partners.size() && mistakes.size() < 50; ++i) {
      const LocatedText::Word& word = expected.words[i];
      if (word.sentence < next_sentence || partners[i] < 0 || is_right(parse_metrics.front(), i)) continue;
      next_sentence = word.sentence + 1;
      const ParsedSentence& sentence = sentences[word.sentence];
      std::vector<std::string> forms(sentence.words.size());
      std::ranges::transform(sentence.words, forms.begin(), &ParsedWord::form);
      const auto position = static_cast<std::size_t>(word.columns - sentence.words.data());
      Mistake& mistake =
          mistakes.emplace_back(words_in_context(forms, position, position + 1, sentence.line));
      mistake.expected = arc(expected, static_cast<Index>(i));
      mistake.predicted = arc(predicted, partners[i]);
    }
  }
};

/// The metrics of the columns that the model has learned, and that the sentences fill somewhere.
std::vector<ParseMetric> metrics_for(const ParserModel& model, Sentences sentences) {
  const std::array<bool, parse_metrics.size()> is_learned{
      model.relations.size() > 0,   model.arcs.has_value(),       model.taggers[0].has_value(),
      model.taggers[1].has_value(), model.taggers[2].has_value(), model.lemmatizer.has_value()};
  std::vector<ParseMetric> metrics;
  for (std::size_t i = 0; i < is_learned.size(); ++i) {
    if (is_learned[i] && fills(sentences, parse_metrics[i])) metrics.push_back(parse_metrics[i]);
  }
  return metrics;
}

/// Scores one analysis of a text against another.
ReportData compare_parses(Sentences expected, Sentences predicted, std::vector<ParseMetric> metrics,
                          bool from_text) {
  const AlignedParses parses{LocatedText(expected), LocatedText(predicted)};
  datasets::Matches words{std::ssize(parses.partners), std::ssize(parses.predicted.words)};
  if (words.expected == 0) throw Error("there are no words to score");
  words.correct = words.expected - std::ranges::count(parses.partners, -1);
  ReportData report{.count = words.expected, .items = "words", .json = {{"count", words.expected}}};
  if (from_text) {
    report.add("tokens", {"tokens", match_extents(parses.expected.tokens, parses.predicted.tokens).f1()});
    report.add("sentences",
               {"sentences", match_extents(parses.expected.sentences, parses.predicted.sentences).f1()});
    report.add("words", {"words", words.f1()});
  }
  // The tags are shown before the tree, as in the shared task's table.
  const std::string_view main = metrics.empty() ? "" : metrics.front().name;
  const auto tags = std::ranges::find_if(
      metrics, [](const ParseMetric& metric) { return !std::string_view(metric.name).ends_with("AS"); });
  std::reverse(metrics.begin(), tags);
  std::rotate(metrics.begin(), tags, metrics.end());
  for (const ParseMetric& metric : metrics) {
    words.correct = 0;
    for (std::size_t i = 0; i < parses.partners.size(); ++i)
      words.correct += parses.is_right(metric, i) ? 1 : 0;
    ReportData::Metric row{metric.name, words.f1()};
    if (row.name == main) {
      report.main = {.name = row.name, .value = row.value, .items = report.count};
      row.note = fmt::format("of {} words", report.count);
      row.interval = parses.interval(metric);
    }
    report.add(metric.key, std::move(row));
  }
  for (const ReportData::Metric& row : report.metrics)
    report.headline +=
        fmt::format("{}{} {}", report.headline.empty() ? "" : ", ", row.name, percent(row.value));
  report.headline += fmt::format(" ({} words)", report.count);
  if (main != "LAS") return report;
  parses.add_relations(report);
  parses.add_mistakes(report, expected);
  return report;
}

}  // namespace

Report evaluate(const ParserModel& model, Sentences examples, bool from_text, const OnProgress& progress) {
  std::vector<ParsedSentence> predicted;
  if (from_text) {
    for (auto& some : model.segment(RunningText(examples, model.is_unspaced()).paragraphs))
      std::ranges::move(some, std::back_inserter(predicted));
  } else {
    predicted.assign(examples.begin(), examples.end());
  }
  model.annotate(predicted, progress);
  return model.reported(compare_parses(examples, predicted, metrics_for(model, examples), from_text),
                        parser_name);
}

void check_scorable(const ParserModel& model, Sentences examples) {
  if (metrics_for(model, examples).empty())
    throw Error("there is nothing to score: the sentences have _ in every column that the parser learns");
}

}  // namespace heed::tasks::detail
