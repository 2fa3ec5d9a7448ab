#include <heed/core/random.hpp>
#include <heed/datasets/detail/tokenizers/normalisation.hpp>
#include <heed/tasks/detail/parser/running_text.hpp>
#include <heed/tasks/detail/tokenizers/word_tokenizer.hpp>

namespace heed::tasks::detail {
namespace {

using datasets::ParsedSentence;
using datasets::WrittenToken;

enum UnitLabel : std::uint8_t { inside_token, one_word, multiword, several_words };
constexpr Id with_sentence = 3;  // added to a label

CharacterKind kind_of(std::string_view unit) {
  return character_at(unit, 0).kind;
}

/// Appends the units of a line. Returns about how many columns it takes.
Index add_units(Paragraph& units, std::string_view line, bool follows_space, bool normalises = false) {
  const auto normal = normalises ? datasets::detail::normalised(line) : std::nullopt;
  const std::string_view text = normal ? normal->text : line;
  for (std::size_t at = 0, end = 0, done = 0; at < text.size(); at = end) {
    const auto first = character_at(text, at);
    const bool is_space = first.kind == CharacterKind::space;
    end = is_space ? at + first.size : datasets::detail::unit_end(text, at);
    const std::size_t from = normal ? normal->origins[at].first : at;
    const std::size_t to = normal ? normal->origins[end - 1].second : end;
    if (!is_space) {
      if (from >= done)
        units.push_back({"", follows_space});  // or else it continues one character, such as ½
      units.back().text += line.substr(std::max(from, done), to - std::max(from, done));
      done = to;
    }
    follows_space = is_space;
  }
  Index columns = 0;
  for (const char byte : line)
    columns += continues_character(byte) ? 0 : byte >= '\xE3' && byte <= '\xEF' ? 2 : 1;
  return columns;
}

struct TextLine {
  std::size_t first_unit;
  Index columns;
};

/// A line that had no room for the next word was probably wrapped. Any other break suggests a new sentence.
void weigh_line_breaks(Paragraph& units, const std::vector<TextLine>& lines) {
  const Index full = std::clamp<Index>(std::ranges::max(lines, {}, &TextLine::columns).columns - 6, 24, 55);
  for (std::size_t i = 1; i < lines.size(); ++i) {
    TextUnit& unit = units[lines[i].first_unit];
    const Index columns = lines[i - 1].columns;
    const bool is_wrapped = columns + std::ssize(unit.text) >= full && columns <= 125;
    unit.line_break = is_wrapped ? 1.5F : 7;
    const auto is_unspaced = [](const TextUnit& side) {
      return kind_of(side.text) == CharacterKind::unspaced;
    };
    if (is_wrapped && (is_unspaced(unit) || is_unspaced(units[lines[i].first_unit - 1])))
      unit.follows_space = false;
  }
}

void add_token(ParsedSentence& sentence, std::string form, Id label, bool has_space_after,
               const Expansions& expansions) {
  const std::string misc = has_space_after ? "_" : "SpaceAfter=No";
  std::vector<std::string> words;
  if (label != one_word && form.find(' ') == std::string::npos) words = expansions.words_of(form);
  if (words.size() < 2 || (label == several_words && join(words, "") != form)) {
    return sentence.words.push_back({.form = std::move(form), .misc = misc});
  }
  const std::size_t first = sentence.words.size();
  for (std::string& word : words)
    sentence.words.push_back({.form = std::move(word), .misc = label == multiword ? "_" : "SpaceAfter=No"});
  if (label == multiword)
    return sentence.multiword_tokens.push_back({std::move(form), first, sentence.words.size(), misc});
  sentence.words.back().misc = misc;
}

/// Guesses whether a space lies between two tokens, for a treebank that does not say.
bool is_space_likely(std::string_view before, std::string_view after, bool is_unspaced) {
  std::size_t last = before.size() - 1;
  while (last > 0 && continues_character(before[last])) --last;
  if (character_at(before, last).is_alphanumeric() && character_at(after, 0).is_alphanumeric()) return true;
  const auto is_one_of = [](std::string_view token, std::string_view marks) {
    return marks.find(token) != std::string_view::npos;
  };
  return !is_unspaced && !is_one_of(before, "([¿¡“") && !is_one_of(after, "...,;:!?)]”%،؟।");
}

/// The labelled tokens, with `misc` as the spacing. Tokens whose boundary lies inside a unit are merged.
std::vector<std::pair<WrittenToken, Id>> labelled_tokens(const ParsedSentence& sentence, bool guesses_spaces,
                                                         bool is_unspaced) {
  std::vector<std::pair<WrittenToken, Id>> all;
  for (WrittenToken& token : sentence.tokens()) {
    WrittenToken* previous = all.empty() ? nullptr : &all.back().first;
    if (previous != nullptr && guesses_spaces && !is_space_likely(previous->form, token.form, is_unspaced))
      previous->misc = "SpaceAfter=No";
    if (previous != nullptr && !datasets::detail::has_space_after(*previous)) {
      const std::string both = previous->form + token.form;
      std::size_t end = 0;
      while (end < previous->form.size()) end = datasets::detail::unit_end(both, end);
      if (end > previous->form.size()) {
        all.back() = {{both, previous->begin, token.end, token.misc}, several_words};
        continue;
      }
    }
    const Id label = token.end - token.begin > 1 ? multiword : one_word;
    all.emplace_back(std::move(token), label);
  }
  return all;
}

}  // namespace

const std::vector<std::string>& unit_labels() {
  static const std::vector<std::string> all{
      "inside", "word", "multiword", "words", "sentence, word", "sentence, multiword", "sentence, words"};
  return all;
}

Id hint_of_word(std::string_view form) {
  const auto first = character_at(form, 0);
  if (!is_upper_case(first.code)) return 1;
  return is_upper_case(character_at(form, first.size).code) ? 3 : 2;
}

Id hint_of_unit(std::span<const TextUnit> units, std::size_t i) {
  const bool has_space_before = i == 0 || units[i].follows_space;
  const bool has_space_after = i + 1 == units.size() || units[i + 1].follows_space;
  return hint_of_word(units[i].text) + 3 + (has_space_before ? 3 : 0) + (has_space_after ? 6 : 0);
}

std::vector<Paragraph> paragraphs_of(std::string_view text, bool normalises) {
  std::vector<Paragraph> all;
  while (!text.empty()) {
    Paragraph units;
    std::vector<TextLine> lines;
    while (!text.empty()) {
      const std::string_view line = text.substr(0, text.find('\n'));
      text.remove_prefix(std::min(line.size() + 1, text.size()));
      const std::size_t first = units.size();
      const Index columns = add_units(units, line, /*follows_space=*/true, normalises);
      if (first == units.size()) break;
      lines.push_back({first, columns});
    }
    if (units.empty()) continue;
    weigh_line_breaks(units, lines);
    all.push_back(std::move(units));
  }
  return all;
}

void follow_rules(const Paragraph& units, const datasets::Tokenizer& rules, std::span<float> logits) {
  constexpr float ruled_out = -1e9;
  std::string text;
  std::vector<std::size_t> starts;
  for (const TextUnit& unit : units) {
    starts.push_back(text.append(unit.follows_space ? " " : "").size());
    // After a free-standing stop, the rules would take the text for tokenised and every other stop for an
    // abbreviation's.
    const std::string form = datasets::detail::normal_form(unit.text);
    text += unit.follows_space && form == "." ? "!" : form;
  }
  const auto scores_of = [&](std::size_t i) {
    return logits.subspan(i * unit_labels().size(), unit_labels().size());
  };
  const auto is_mark = [&](std::size_t i) {
    return std::string_view(".,;:!?()[]\"").find(text[starts[i]]) != std::string_view::npos;
  };
  rules.for_each(text, [&](std::string_view token, std::string_view /*form*/) {
    if (!datasets::detail::lies_in(text, token)) return;
    const auto begin = static_cast<std::size_t>(token.data() - text.data());
    const std::size_t first = std::ranges::lower_bound(starts, begin) - starts.begin();
    const std::size_t end = std::ranges::lower_bound(starts, begin + token.size()) - starts.begin();
    if (first == end || starts[first] != begin) return;
    const bool is_address =
        token.size() > 2 && (token.find_first_of("@#") != std::string_view::npos ||
                             token.find("://") != std::string_view::npos || token.starts_with("www."));
    if (!is_address && rules_of(rules).needs_segmenter) return;
    const bool is_abbreviation = token.ends_with('.') && character_at(token, 0).is_alphanumeric();
    const bool is_free = end == units.size() || units[end].follows_space;
    if (first > 0 && (is_address || (is_mark(first) && is_free && !is_mark(first - 1))))
      scores_of(first)[inside_token] = ruled_out;
    if (is_address && end < units.size()) scores_of(end)[inside_token] = ruled_out;
    if (!is_address && !is_abbreviation) return;
    const auto next = character_at(text, end < units.size() ? starts[end] : text.size());
    const bool goes_on = next.kind == CharacterKind::digit || datasets::detail::is_lower_case(next.code);
    // The stop of an abbreviation may be the sentence's too.
    for (std::size_t i = first + 1; i < end - (is_address || goes_on ? 0 : 1); ++i)
      std::ranges::fill(scores_of(i).subspan(one_word), 2 * ruled_out);
    if (is_abbreviation && goes_on) std::ranges::fill(scores_of(end).subspan(with_sentence + 1), ruled_out);
  });
}

std::vector<ParsedSentence> sentences_of(const Paragraph& units, std::span<const float> logits,
                                         const Expansions& expansions, bool words_hold_spaces) {
  const auto label_of = [&](std::size_t i) {
    const auto score = [&](Id label) {
      return logits[(i * unit_labels().size()) + label] + (label > with_sentence ? units[i].line_break : 0);
    };
    Id best = i == 0 || (units[i].follows_space && !words_hold_spaces) ? one_word : inside_token;
    for (Id label = best + 1; label < std::ssize(unit_labels()); ++label) {
      if (score(label) > score(best)) best = label;
    }
    return best;
  };
  std::vector<ParsedSentence> sentences;
  for (std::size_t i = 0; i < units.size();) {
    const Id label = label_of(i);
    if (i == 0 || label > with_sentence) sentences.emplace_back();
    std::string form = units[i].text;
    for (++i; i < units.size() && label_of(i) == inside_token; ++i)
      form.append(units[i].follows_space ? " " : "").append(units[i].text);
    add_token(sentences.back(), std::move(form), label > with_sentence ? label - with_sentence : label,
              i == units.size() || units[i].follows_space, expansions);
  }
  return sentences;
}

RunningText::RunningText(std::span<const ParsedSentence> sentences, bool is_unspaced) {
  const bool guesses_spaces = std::ranges::all_of(sentences, [](const ParsedSentence& sentence) {
    return !datasets::detail::has_comment(sentence, "text") &&
           std::ranges::all_of(sentence.tokens(), datasets::detail::has_space_after);
  });
  bool follows_space = true;
  for (const ParsedSentence& sentence : sentences) {
    if (paragraphs.empty() || datasets::detail::has_comment(sentence, "newpar") ||
        datasets::detail::has_comment(sentence, "newdoc"))
      paragraphs.emplace_back();
    Paragraph& units = paragraphs.back();
    const std::size_t first_of_sentence = units.size();
    for (const auto& [token, label] : labelled_tokens(sentence, guesses_spaces, is_unspaced)) {
      const std::size_t first = units.size();
      add_units(units, token.form, std::exchange(follows_space, datasets::detail::has_space_after(token)));
      if (first == units.size()) continue;
      units[first].label = label + (first == first_of_sentence ? with_sentence : 0);
      words_hold_spaces = words_hold_spaces ||
                          std::ranges::any_of(std::span(units).subspan(first + 1), &TextUnit::follows_space);
      if (label == one_word) continue;
      std::vector<std::string> words;
      for (std::size_t i = token.begin; i < token.end; ++i) words.push_back(sentence.words[i].form);
      expansions.add(Expansions::entry(token.form, words));
    }
    if (guesses_spaces && is_unspaced) follows_space = false;
  }
}

std::vector<Paragraph> passages_of(std::vector<Paragraph> paragraphs, bool is_unspaced, std::uint64_t seed) {
  Random random = Random(seed).fork(fnv1a("passages"));
  std::vector<Paragraph> passages;
  Index room = 0;
  for (Paragraph& paragraph : paragraphs) {
    if (random.below(2) == 0) room = 0;
    for (TextUnit& unit : paragraph) {
      if (--room < 0) {
        room = 16 + random.below(80);
        passages.emplace_back();
      }
      Paragraph& passage = passages.back();
      // After a full stop, writers of an unspaced script differ.
      if (is_unspaced && unit.label > with_sentence && !passage.empty() &&
          kind_of(passage.back().text) == CharacterKind::symbol)
        unit.follows_space = random.below(4) == 0;
      passage.push_back(std::move(unit));
    }
  }
  return passages;
}

}  // namespace heed::tasks::detail
