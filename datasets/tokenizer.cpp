#include <algorithm>
#include <heed/datasets/detail/tokenizers/characters.hpp>
#include <heed/datasets/detail/tokenizers/token_scanner.hpp>
#include <heed/datasets/tokenizer.hpp>

namespace heed::datasets {
namespace {

// The form of a token: the token itself if nothing changes, else a view of `buffer`.
std::string_view token_form(const detail::TokenRules& rules, std::string_view token, bool opens_word,
                            std::string& buffer) {
  const auto stays = [&](char c) {
    return (c >= 'a' && c <= 'z') || (!rules.lower_case && c >= 'A' && c <= 'Z');
  };
  if (std::all_of(token.begin(), token.end(), stays)) return token;
  const detail::Character first = detail::character_at(token, 0);
  if (first.kind == detail::CharacterKind::unspaced && first.size == token.size()) return token;
  if (opens_word && (token == "\"" || token == "'")) {
    const auto opening = rules.replacements.find(std::string{'^', token[0]});
    if (opening != rules.replacements.end()) return opening->second;
  }
  buffer.clear();
  for (std::size_t at = 0; at < token.size();) {
    const detail::Character c = detail::character_at(token, at);
    std::string_view spelling = token.substr(at, c.size);
    if (c.kind == detail::CharacterKind::symbol && (at == 0 || token[at - 1] != '\\')) {
      const auto replacement = rules.replacements.find(spelling);
      if (replacement != rules.replacements.end()) spelling = replacement->second;
    }
    if (rules.lower_case) {
      detail::append_lower_case(buffer, spelling);
    } else {
      buffer += spelling;
    }
    at += c.size;
  }
  detail::compose_accents(buffer);
  return buffer;
}

// The tokens of an exception, cut from the user's own `text` unless they are spelled differently.
std::vector<std::string_view> exception_surfaces(std::string_view text, std::string_view stored) {
  auto tokens = detail::split_at_spaces(stored);
  auto surfaces = tokens;
  for (auto& surface : surfaces) {
    const std::string_view own = text.substr(0, surface.size());
    if (detail::to_lower_case(own) != surface) return tokens;
    surface = own;
    text.remove_prefix(own.size());
  }
  return text.empty() ? surfaces : tokens;
}

}  // namespace

Tokenizer::Tokenizer(detail::TokenRules rules)
    : rules_(std::make_shared<const detail::TokenRules>(std::move(rules))) {}

Tokenizer::Tokenizer() : Tokenizer(detail::general_token_rules()) {}

Tokenizer::Tokenizer(const std::vector<std::string>& rules) : Tokenizer(detail::parse_token_rules(rules)) {}

Tokenizer Tokenizer::learn(std::span<const TaggedSentence> sentences) {
  return Tokenizer(detail::learn_token_rules(sentences));
}

Tokenizer Tokenizer::learn(std::span<const LabelledText> texts) {
  return Tokenizer(detail::learn_token_rules(texts));
}

Tokenizer Tokenizer::pretokenized() const {
  detail::TokenRules rules = *rules_;
  rules.pretokenized = true;
  rules.needs_segmenter = false;
  return Tokenizer(std::move(rules));
}

Tokenizer Tokenizer::lower_cased() const {
  detail::TokenRules rules = *rules_;
  rules.lower_case = true;
  return Tokenizer(std::move(rules));
}

void Tokenizer::for_each(std::string_view text,
                         const std::function<void(std::string_view, std::string_view)>& visit) const {
  std::string buffer;
  const auto visit_all = [&](const std::vector<std::string_view>& tokens) {
    for (const auto token : tokens) visit(token, token_form(*rules_, token, false, buffer));
  };
  if (rules_->pretokenized) {
    visit_all(detail::split_at_spaces(text));
    return;
  }
  for (detail::TokenScanner scanner(*rules_, text); const auto piece = scanner.next();) {
    if (piece->exception == no_label) {
      visit(piece->text, token_form(*rules_, piece->text, piece->opens_word, buffer));
    } else {
      visit_all(exception_surfaces(piece->text, rules_->exception_tokens[piece->exception]));
    }
  }
}

Tokens Tokenizer::operator()(std::string_view text) const {
  Tokens tokens;
  for_each(text, [&](std::string_view surface, std::string_view form) {
    tokens.surface.emplace_back(surface);
    tokens.forms.emplace_back(form);
  });
  return tokens;
}

std::string Tokenizer::form(std::string_view word) const {
  std::string buffer;
  return std::string(token_form(*rules_, word, false, buffer));
}

Tokens Tokenizer::from_words(std::vector<std::string> words) const {
  Tokens tokens{.surface = std::move(words), .forms = {}};
  tokens.forms.reserve(tokens.surface.size());
  for (const auto& word : tokens.surface) tokens.forms.push_back(form(word));
  return tokens;
}

bool Tokenizer::needs_segmenter() const {
  return rules_->needs_segmenter;
}

std::vector<std::string> Tokenizer::rules() const {
  return detail::write_token_rules(*rules_);
}

}  // namespace heed::datasets
