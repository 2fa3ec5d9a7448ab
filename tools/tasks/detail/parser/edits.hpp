#pragma once

#include <heed/datasets/vocabulary.hpp>
#include <heed/tasks/detail/privacy/rare_words.hpp>
#include <heed/tasks/detail/strings.hpp>
#include <optional>
#include <span>
#include <unordered_map>

// A lemma, or the words of a multiword token, as an edit of the form, so that one class serves many words
// (Straka, 2018). An edit is text, with tabs between its five parts: what happens to the case, the old and
// the new prefix, and the old and the new suffix. The case is `l`ower, `k`ept, `c`apitalised, or lower for a
// `w`hole word, which has no stem between prefix and suffix.
namespace heed::tasks::detail {

/// The form with ' for ’. Lemmas are spelled so, whatever the user typed.
inline std::string plain_form(std::string_view form) {
  return replaced(form, "’", "'");
}
/// The form that the backbone reads. A parser of Heed 0.2 does not normalise, and only maps a few punctuation
/// marks to ASCII.
std::string encoder_form(std::string_view form, bool normalises);

/// The edit that keeps the longest stem. Neither text may hold a tab.
std::string edit_between(std::string_view form, std::string_view result);
/// Nothing if the edit does not fit the form.
std::optional<std::string> apply_edit(std::string_view edit, std::string_view form);

/// Whether the edit holds a rare word as text.
bool spells_out(std::string_view edit, const RareWords& rare);

/// The edits that training saw for each key.
class EditLexicon {
 public:
  /// Each is a key or its `hashed_key`, a tab and an edit.
  explicit EditLexicon(std::span<const std::string> entries);
  static std::string entry(std::string_view key, std::string_view edit);

  /// In the order of the entries.
  std::span<const std::string> of(const std::string& key) const;

 private:
  std::unordered_map<std::string, std::vector<std::string>> edits_;
};

std::string lemma_key(std::string_view form, std::string_view upos);
/// Applies the fitting edit with the highest logit: among those seen for the word, or else among `edits`.
std::string choose_lemma(std::string_view form, std::span<const std::string> seen,
                         const datasets::Vocabulary& edits, std::span<const float> logits);

/// Splits tokens like "don't" and "au" into their words.
class Expansions {
 public:
  /// As from `entry`, the commonest first.
  explicit Expansions(std::span<const std::string> entries);
  static std::string entry(std::string_view token, const std::vector<std::string>& words);

  /// An unseen token follows the edit that fits most of it. If none does, it is one word.
  std::vector<std::string> words_of(std::string_view token) const;

 private:
  EditLexicon lexicon_;
  std::vector<std::string> general_;  // the edits of several tokens, the longest first
};

}  // namespace heed::tasks::detail
