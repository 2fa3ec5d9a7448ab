#pragma once

#include <heed/datasets/examples.hpp>
#include <heed/datasets/vocabulary.hpp>
#include <map>
#include <set>
#include <span>

namespace heed::datasets::detail {

/// What differs from one corpus to another. docs/text.md explains the rules; checkpoints rely on their
/// meaning, so a change to it needs a new version.
struct TokenRules {
  using Set = std::set<std::string, std::less<>>;

  bool pretokenized = false;
  bool lower_case = false;
  bool needs_segmenter = false;     // the words have no spaces between them, so a model has to find them
  bool masks_private_data = false;  // see private_text.hpp
  bool normalises = false;          // see normalisation.hpp
  bool strips_markup = false;
  /// Joints that stay inside a token, with A for any letters and 9 for any digits: "9,9", "anti-A".
  Set joins;
  /// Split from a word at its apostrophe: "'s", "n't", "l'".
  Set clitics;
  /// Text in lower case that the other rules get wrong, and for each id its tokens, with spaces between.
  Vocabulary exceptions;
  std::vector<std::string> exception_tokens;
  /// A character and its spelling in forms. A quote that opens a word is looked up as ^" or ^' first, and
  /// every emoji as "emoji".
  std::map<std::string, std::string, std::less<>> replacements;

  void add_exception(std::string_view text, std::string_view tokens);
};

/// No exception is longer, in bytes.
inline constexpr std::size_t longest_exception = 32;

TokenRules general_token_rules();
TokenRules learn_token_rules(std::span<const TaggedSentence> sentences, Index least_texts);
TokenRules learn_token_rules(std::span<const TextExample> texts, Index least_texts);
TokenRules parse_token_rules(const std::vector<std::string>& lines);

}  // namespace heed::datasets::detail
