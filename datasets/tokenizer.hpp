#pragma once

#include <functional>
#include <heed/datasets/examples.hpp>
#include <memory>
#include <span>
#include <string_view>

namespace heed::datasets {

class Tokenizer;

namespace detail {
struct TokenRules;
const TokenRules& rules_of(const Tokenizer& tokenizer);

/// A copy in whose forms e-mail addresses, web addresses and long numbers keep only their shape, or do not.
Tokenizer with_masking(const Tokenizer& tokenizer, bool masks = true);

/// What only the library and the ready-made tasks ask of a Tokenizer.
class TokenizerBase {
 public:
  /// Visits the tokens of a text without copying them. The views last until `visit` returns.
  void for_each(std::string_view text,
                const std::function<void(std::string_view surface, std::string_view form)>& visit) const;
  /// The form of a word that is already a token.
  std::string form(std::string_view word) const;
  /// A readable line for each rule, after a first line with the name and version of the method.
  std::vector<std::string> rules() const;

 protected:
  std::shared_ptr<const TokenRules> rules_;
};

}  // namespace detail

/// The tokens of one text. The two lists have the same length.
struct Tokens {
  std::vector<std::string> surface;  // as the user spelled them
  std::vector<std::string> forms;    // as the model sees them
};

/// Splits raw text the way that some training data was split. Any bytes are accepted.
/// Immutable: copies share the rules, and any number of threads may use one.
class Tokenizer : public detail::TokenizerBase {
 public:
  /// General rules: punctuation and English clitics are split off, web addresses, numbers and emoticons stay
  /// whole, and scripts written without spaces give a token for each character.
  Tokenizer();
  /// Rebuilds a tokeniser from its list in `Lexicon::lists()`. Throws on an unknown rule or version.
  explicit Tokenizer(const std::vector<std::string>& rules);

  /// Learns the conventions of the tokens, and of the raw `text` where sentences have one. A rule that
  /// contains a word is kept only if `least_texts` different texts have that word.
  static Tokenizer learn(std::span<const TaggedSentence> sentences, int least_texts = 1);
  /// Learns from texts that are already tokenised; raw ones get the general rules.
  static Tokenizer learn(std::span<const TextExample> texts, int least_texts = 1);

  /// A copy that splits at spaces alone.
  Tokenizer pretokenized() const;
  /// A copy whose forms are in lower case.
  Tokenizer lower_cased() const;

  Tokens operator()(std::string_view text) const;

  /// One token for each word, whatever it holds.
  Tokens from_words(std::vector<std::string> words) const;

 private:
  friend const detail::TokenRules& detail::rules_of(const Tokenizer& tokenizer);
  friend Tokenizer detail::with_masking(const Tokenizer& tokenizer, bool masks);
  explicit Tokenizer(detail::TokenRules rules);
};

}  // namespace heed::datasets
