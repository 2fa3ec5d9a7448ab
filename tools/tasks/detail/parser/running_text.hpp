#pragma once

#include <heed/core/ids.hpp>
#include <heed/datasets/tokenizer.hpp>
#include <heed/datasets/treebank.hpp>
#include <heed/tasks/detail/parser/edits.hpp>

// Finding tokens and sentences is tagging: each unit of the text (see
// datasets/segmentation.hpp) is labelled with what it starts.
namespace heed::tasks::detail {

struct TextUnit {
  std::string text;
  bool follows_space = false;
  float line_break = 0;  // the log-odds that a line break before it adds to a sentence's start
  Id label = 0;          // in `unit_labels`, if known
};
using Paragraph = std::vector<TextUnit>;

/// "inside" a token; or a token's start, alone or with a sentence's. The token is a "word", a "multiword"
/// token, or several "words" that are tokens of their own although no unit ends between them.
const std::vector<std::string>& unit_labels();

/// Hints give the backbone what a token's id does not: its case, and for a unit the spaces around it.
inline constexpr int hint_count = 16;
Id hint_of_word(std::string_view form);
Id hint_of_unit(std::span<const TextUnit> units, std::size_t i);

/// A blank line ends a paragraph. With `normalises`, the normalised text is split, but each unit keeps the
/// spelling that was typed.
std::vector<Paragraph> paragraphs_of(std::string_view text, bool normalises);
/// Changes `[units, labels]` so that addresses, #tags and abbreviations stay whole and punctuation is split
/// off, as by a tagger. The model decides about hyphens, apostrophes and unspaced scripts.
void follow_rules(const Paragraph& units, const datasets::Tokenizer& rules, std::span<float> logits);
/// Joins units into sentences, from `[units, labels]`. Only forms and spacing are filled in.
std::vector<datasets::ParsedSentence> sentences_of(const Paragraph& units, std::span<const float> logits,
                                                   const Expansions& expansions, bool words_hold_spaces);

/// A treebank as the text that it came from.
struct RunningText {
  std::vector<Paragraph> paragraphs;
  datasets::Vocabulary expansions;  // see Expansions::entry
  bool words_hold_spaces = false;

  /// If the treebank does not say where its spaces were, they are guessed.
  RunningText(std::span<const datasets::ParsedSentence> sentences, bool is_unspaced);
};

/// The passages to learn from. Some span two paragraphs, so that the model finds sentences without those.
std::vector<Paragraph> passages_of(std::vector<Paragraph> paragraphs, bool is_unspaced, std::uint64_t seed);

}  // namespace heed::tasks::detail
