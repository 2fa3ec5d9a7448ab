#pragma once

#include <heed/datasets/detail/tokenizers/characters.hpp>
#include <heed/datasets/detail/tokenizers/token_rules.hpp>

namespace heed::datasets::detail {

/// Where two runs of letters or digits meet, directly or across one symbol: "e-mail", "3.14", "mp3".
struct Joint {
  std::string_view left;
  std::string_view symbol;  // may be empty
  std::string_view right;

  /// The joint after the run [begin, end), if there is one.
  static std::optional<Joint> after(std::string_view text, std::size_t begin, std::size_t end);

  bool is_apostrophe() const { return character_at(symbol, 0).is_apostrophe(); }
  /// Its names in `TokenRules::joins`: "A-A", "anti-A" and "A-war". Digits are always named 9.
  std::string general_name() const;
  std::string left_name() const;
  std::string right_name() const;
  /// The clitics that it may hold, in "isn't": "'t", "n't" and "isn'".
  std::string suffix() const { return "'" + to_lower_case(right); }
  std::string long_suffix() const { return to_lower_case(left.substr(left.size() - 1)) + suffix(); }
  std::string prefix() const { return to_lower_case(left) + "'"; }
};

/// Cuts a text into pieces from left to right, in linear time.
class TokenScanner {
 public:
  /// One token, unless `exception` names the entry of the rules that gives its tokens.
  struct Piece {
    std::string_view text;
    Id exception = no_label;
    bool opens_word = false;  // a space comes before it and none after
  };

  TokenScanner(const TokenRules& rules, std::string_view text);

  std::optional<Piece> next();

 private:
  // Each gives the end of a token of its kind at the current position, or 0 if none starts there.
  std::size_t token_end() const;
  std::size_t web_address_end() const;
  std::size_t email_end() const;
  std::size_t initials_end() const;
  std::size_t word_end(std::size_t begin) const;
  std::size_t apostrophe_end() const;
  std::size_t emoticon_end() const;
  std::size_t punctuation_end() const;

  std::optional<std::size_t> clitic_cut(const Joint& joint) const;
  Id find_exception(std::size_t& end);
  char byte_at(std::size_t at) const { return at < text_.size() ? text_[at] : ' '; }

  const TokenRules& rules_;
  std::string_view text_;
  std::size_t at_ = 0;
  bool has_at_sign_;
  bool has_free_stop_;
  std::string key_;
};

}  // namespace heed::datasets::detail
