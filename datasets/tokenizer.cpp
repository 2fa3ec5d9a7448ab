#include <heed/core/host.hpp>
#include <heed/datasets/detail/tokenizers/normalisation.hpp>
#include <heed/datasets/detail/tokenizers/private_text.hpp>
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
  if (const auto emoji = first.is_emoji() ? rules.replacements.find("emoji") : rules.replacements.end();
      emoji != rules.replacements.end())
    return emoji->second;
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

// The tokens of an exception as views of the user's `text`, or as `stored` if it spells them differently.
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

using VisitToken = std::function<void(std::string_view, std::string_view)>;

void for_each_token(const detail::TokenRules& rules, std::string_view text, const VisitToken& visit) {
  std::string buffer;
  const auto visit_all = [&](const std::vector<std::string_view>& tokens) {
    for (const auto token : tokens) visit(token, token_form(rules, token, false, buffer));
  };
  if (rules.pretokenized) return visit_all(detail::split_at_spaces(text));
  for (detail::TokenScanner scanner(rules, text); const auto piece = scanner.next();) {
    if (piece->exception == no_label) {
      visit(piece->text, token_form(rules, piece->text, piece->opens_word, buffer));
    } else {
      visit_all(exception_surfaces(piece->text, rules.exception_tokens[piece->exception]));
    }
  }
}

void for_each_masked_token(const detail::TokenRules& rules, std::string_view text, const VisitToken& visit) {
  const std::optional<std::string> hidden = rules.masks_private_data ? detail::masked(text) : std::nullopt;
  if (!hidden) return for_each_token(rules, text, visit);
  for_each_token(rules, *hidden, [&](std::string_view surface, std::string_view form) {
    visit(detail::lies_in(*hidden, surface) ? text.substr(surface.data() - hidden->data(), surface.size())
                                            : surface,
          form);
  });
}

}  // namespace

Tokenizer::Tokenizer(detail::TokenRules rules) {
  rules_ = std::make_shared<const detail::TokenRules>(std::move(rules));
}

Tokenizer::Tokenizer() : Tokenizer(detail::general_token_rules()) {}

Tokenizer::Tokenizer(const std::vector<std::string>& rules) : Tokenizer(detail::parse_token_rules(rules)) {}

Tokenizer Tokenizer::learn(std::span<const TaggedSentence> sentences, int least_texts) {
  return Tokenizer(detail::learn_token_rules(sentences, least_texts));
}

Tokenizer Tokenizer::learn(std::span<const TextExample> texts, int least_texts) {
  return Tokenizer(detail::learn_token_rules(texts, least_texts));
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

Tokenizer detail::with_masking(const Tokenizer& tokenizer, bool masks) {
  TokenRules rules = *tokenizer.rules_;
  rules.masks_private_data = masks;
  return Tokenizer(std::move(rules));
}

void detail::TokenizerBase::for_each(std::string_view text, const VisitToken& visit) const {
  heed::detail::poll_host();
  const auto markup = rules_->strips_markup ? detail::Markup::stripped : detail::Markup::kept;
  const auto normal = rules_->normalises ? detail::normalised(text, markup) : std::nullopt;
  if (!normal) return for_each_masked_token(*rules_, text, visit);
  // Tokens that come from one character, such as ½, are merged. So each is held back until the next is seen.
  std::string_view waiting;
  std::string waiting_form;
  for_each_masked_token(*rules_, normal->text, [&](std::string_view surface, std::string_view form) {
    if (detail::lies_in(normal->text, surface)) {
      const std::size_t at = surface.data() - normal->text.data();
      const std::size_t begin = normal->origins[at].first;
      surface = text.substr(begin, normal->origins[at + surface.size() - 1].second - begin);
      if (detail::lies_in(waiting, surface)) {
        waiting = {waiting.data(), surface.data() + surface.size()};
        waiting_form += form;
        return;
      }
    }
    if (!waiting.empty()) visit(waiting, waiting_form);
    waiting = surface;
    waiting_form = form;
  });
  if (!waiting.empty()) visit(waiting, waiting_form);
}

Tokens Tokenizer::operator()(std::string_view text) const {
  Tokens tokens;
  for_each(text, [&](std::string_view surface, std::string_view form) {
    tokens.surface.emplace_back(surface);
    tokens.forms.emplace_back(form);
  });
  return tokens;
}

std::string detail::TokenizerBase::form(std::string_view word) const {
  std::string normal = rules_->normalises ? detail::normal_form(word) : std::string(word);
  if (auto hidden = rules_->masks_private_data ? detail::masked(normal) : std::nullopt)
    normal = std::move(*hidden);
  std::string buffer;
  return std::string(token_form(*rules_, normal, false, buffer));
}

Tokens Tokenizer::from_words(std::vector<std::string> words) const {
  Tokens tokens{.surface = words, .forms = std::move(words)};
  if (rules_->normalises) std::ranges::transform(tokens.surface, tokens.forms.begin(), detail::normal_form);
  if (rules_->masks_private_data) tokens.forms = detail::masked(std::move(tokens.forms));
  std::string buffer;
  for (std::string& word : tokens.forms) word = std::string(token_form(*rules_, word, false, buffer));
  return tokens;
}

const detail::TokenRules& detail::rules_of(const Tokenizer& tokenizer) {
  return *tokenizer.rules_;
}

}  // namespace heed::datasets
