#include <heed/datasets/detail/tokenizers/token_scanner.hpp>

namespace heed::datasets::detail {
namespace {

bool is_one_of(char c, std::string_view set) {
  return set.find(c) != std::string_view::npos;
}

bool kind_at(std::string_view text, std::size_t at, CharacterKind kind) {
  return character_at(text, at).kind == kind;
}

bool alphanumeric_at(std::string_view text, std::size_t at) {
  return character_at(text, at).is_alphanumeric();
}

std::string run_class(std::string_view run) {
  return kind_at(run, 0, CharacterKind::digit) ? "9" : "A";
}

std::string run_name(std::string_view run) {
  return kind_at(run, 0, CharacterKind::digit) ? "9" : to_lower_case(run);
}

std::string symbol_name(const Joint& joint) {
  if (joint.is_apostrophe()) return "'";
  return std::string(joint.symbol == "\\/" ? "/" : joint.symbol);
}

// -LRB-, -rsb- and the other names that treebanks give to brackets.
bool starts_with_bracket_name(std::string_view text) {
  return text.size() >= 5 && text[0] == '-' && is_one_of(text[1], "lrLR") && is_one_of(text[2], "rscRSC") &&
         is_one_of(text[3], "bB") && text[4] == '-';
}

}  // namespace

std::optional<Joint> Joint::after(std::string_view text, std::size_t begin, std::size_t end) {
  const Character next = character_at(text, end);
  std::size_t right = end;
  if (next.kind == CharacterKind::symbol) {
    right += next.code == '\\' && text.substr(end).starts_with("\\/") ? 2 : next.size;
  } else if (next.is_no_break_space() && kind_at(text, begin, CharacterKind::digit) &&
             kind_at(text, end + next.size, CharacterKind::digit)) {
    right += next.size;
  } else if (!next.is_alphanumeric()) {
    return std::nullopt;
  }
  if (!alphanumeric_at(text, right)) return std::nullopt;
  return Joint{text.substr(begin, end - begin), text.substr(end, right - end),
               text.substr(right, unit_end(text, right) - right)};
}

std::string Joint::general_name() const {
  return run_class(left) + symbol_name(*this) + run_class(right);
}
std::string Joint::left_name() const {
  return run_name(left) + symbol_name(*this) + run_class(right);
}
std::string Joint::right_name() const {
  return run_class(left) + symbol_name(*this) + run_name(right);
}

TokenScanner::TokenScanner(const TokenRules& rules, std::string_view text)
    : rules_(rules),
      text_(text),
      has_at_sign_(is_one_of('@', text)),
      has_free_stop_(text.ends_with(" .") || text.find(" . ") != std::string_view::npos) {}

std::optional<TokenScanner::Piece> TokenScanner::next() {
  const std::size_t previous_end = at_;
  Character first = character_at(text_, at_);
  for (; first.kind == CharacterKind::space; first = character_at(text_, at_)) {
    if (first.size == 0) return std::nullopt;
    at_ += first.size;
  }
  Piece piece;
  std::size_t end = at_;
  while (byte_at(end) >= 'a' && byte_at(end) <= 'z') ++end;
  if (end > at_ && byte_at(end) == ' ') {  // most words: no other rule can apply
    piece.exception = rules_.exceptions.id(text_.substr(at_, end - at_));
  } else if (first.kind == CharacterKind::unspaced) {
    end = at_ + first.size;
    if (kind_at(text_, end, CharacterKind::mark)) end = unit_end(text_, at_);
  } else {
    end = token_end();
    piece.exception = find_exception(end);
    piece.opens_word = (at_ == 0 || at_ > previous_end || is_one_of(text_[at_ - 1], "([{")) &&
                       !kind_at(text_, end, CharacterKind::space);
  }
  piece.text = text_.substr(at_, end - at_);
  at_ = end;
  return piece;
}

std::size_t TokenScanner::token_end() const {
  const Character first = character_at(text_, at_);
  if (first.is_alphanumeric()) {
    if (const auto end = web_address_end()) return end;
    if (const auto end = email_end()) return end;
    if (const auto end = initials_end()) return end;
    const std::size_t end = word_end(at_);
    if (const Character next = character_at(text_, end);
        next.is_apostrophe() && rules_.clitics.contains(to_lower_case(text_.substr(at_, end - at_)) + "'")) {
      return end + next.size;
    }
    // If other full stops have spaces round them, the text is tokenised, so this one ends an abbreviation.
    return has_free_stop_ && byte_at(end) == '.' && byte_at(end + 1) == ' ' ? end + 1 : end;
  }
  if (first.is_apostrophe()) {
    if (const auto end = apostrophe_end()) return end;
  }
  if (first.code >= 0x80) return unit_end(text_, at_);
  if (is_one_of(text_[at_], "@#") && kind_at(text_, at_ + 1, CharacterKind::letter)) return word_end(at_ + 1);
  if (starts_with_bracket_name(text_.substr(at_))) return at_ + 5;
  if (const auto end = emoticon_end()) return end;
  return punctuation_end();
}

std::size_t TokenScanner::web_address_end() const {
  const std::size_t body = unit_end(text_, at_);
  const std::string_view head = text_.substr(at_, body - at_);
  const std::string_view rest = text_.substr(body);
  const bool has_scheme =
      rest.starts_with("://") || rest.starts_with(":\\/\\/") || (head == "mailto" && rest.starts_with(':'));
  if (!has_scheme && !((head == "www" || head == "WWW") && rest.starts_with('.'))) return 0;
  std::size_t end = 0;  // the sentence's own punctuation may follow
  int open_brackets = 0;
  for (std::size_t at = body;;) {
    const Character c = character_at(text_, at);
    const char byte = byte_at(at);
    if (!c.is_alphanumeric() && (byte <= ' ' || byte > '~' || is_one_of(byte, "<>\"[]"))) return end;
    if (byte == '(') ++open_brackets;
    if (byte == ')' && open_brackets-- == 0) return end;
    at += c.size;
    if (!is_one_of(byte, ".,;:!?'(")) end = at;
  }
}

std::size_t TokenScanner::email_end() const {
  if (!has_at_sign_) return 0;
  const std::size_t limit = at_ + 64;  // the standard's, for the part before the @
  std::size_t at = at_;
  while (at < limit && (alphanumeric_at(text_, at) || is_one_of(byte_at(at), "._+-"))) {
    at += character_at(text_, at).size;
  }
  if (byte_at(at) != '@' || !alphanumeric_at(text_, at + 1)) return 0;
  do {
    at = unit_end(text_, alphanumeric_at(text_, at) ? at : at + 1);
  } while (alphanumeric_at(text_, is_one_of(byte_at(at), ".-") ? at + 1 : at));
  return at;
}

// "U.S.", "e.g", and the "J." of a name.
std::size_t TokenScanner::initials_end() const {
  std::size_t at = at_;
  int letters = 0;
  while (true) {
    const Character c = character_at(text_, at);
    if (c.kind != CharacterKind::letter || unit_end(text_, at) != at + c.size) break;
    if (byte_at(at + c.size) != '.') {
      if (letters > 0 && !alphanumeric_at(text_, at + c.size)) return at + c.size;
      break;
    }
    at += c.size + 1;
    ++letters;
  }
  const char32_t first = character_at(text_, at_).code;
  const Character next = character_at(text_, at + 1);
  // Text in lower case gives no sign of a name, so there any lone letter counts.
  const bool fitting_case =
      is_upper_case(first) ? is_upper_case(next.code) : rules_.lower_case && next.size > 0;
  const bool in_name = letters == 1 && first != 'I' && first != 'i' && byte_at(at) == ' ' && fitting_case;
  return letters > 1 || in_name ? at : 0;
}

std::size_t TokenScanner::word_end(std::size_t begin) const {
  std::size_t end = unit_end(text_, begin);
  while (const auto joint = Joint::after(text_, begin, end)) {
    if (const auto cut = clitic_cut(*joint)) return *cut;
    const bool in_number = character_at(joint->symbol, 0).is_no_break_space();
    if (!in_number && !rules_.joins.contains(joint->general_name()) &&
        !rules_.joins.contains(joint->left_name()) && !rules_.joins.contains(joint->right_name())) {
      break;
    }
    begin = end + joint->symbol.size();
    end = begin + joint->right.size();
  }
  return end;
}

std::optional<std::size_t> TokenScanner::clitic_cut(const Joint& joint) const {
  if (!joint.is_apostrophe()) return std::nullopt;
  const std::size_t apostrophe = joint.symbol.data() - text_.data();
  if (rules_.clitics.contains(joint.long_suffix())) {
    return apostrophe - 1 > at_ ? apostrophe - 1 : apostrophe + joint.symbol.size() + joint.right.size();
  }
  if (rules_.clitics.contains(joint.suffix())) return apostrophe;
  if (rules_.clitics.contains(joint.prefix())) return apostrophe + joint.symbol.size();
  return std::nullopt;
}

// A clitic, or a year or decade: "'s", "'70s".
std::size_t TokenScanner::apostrophe_end() const {
  const std::size_t begin = at_ + character_at(text_, at_).size;
  if (!alphanumeric_at(text_, begin)) return 0;
  std::size_t end = unit_end(text_, begin);
  if (kind_at(text_, begin, CharacterKind::letter)) {
    return rules_.clitics.contains("'" + to_lower_case(text_.substr(begin, end - begin))) ? end : 0;
  }
  if (end - begin != 2) return 0;
  if (byte_at(end) == 's') ++end;
  return alphanumeric_at(text_, end) ? 0 : end;
}

std::size_t TokenScanner::emoticon_end() const {
  std::size_t end = 0;
  if (is_one_of(text_[at_], ":;=")) {
    const std::size_t mouth = at_ + (is_one_of(byte_at(at_ + 1), "-'") ? 2 : 1);
    if (!is_one_of(byte_at(mouth), ")(DPpO/|]")) return 0;
    end = mouth + 1;
    while (is_one_of(byte_at(end), ")(") && byte_at(end) == byte_at(mouth)) ++end;
  }
  for (const std::string_view face : {"<3", "^_^", "-_-"}) {
    if (text_.substr(at_).starts_with(face)) end = at_ + face.size();
  }
  return end == 0 || alphanumeric_at(text_, end) ? 0 : end;
}

// One symbol, or a run such as "...", "--", "?!" and "\*\*".
std::size_t TokenScanner::punctuation_end() const {
  const char first = text_[at_];
  if (is_one_of(first, "()[]{}\"")) return at_ + 1;
  const bool escaped = first == '\\' && is_one_of(byte_at(at_ + 1), "/*");
  const std::string_view unit = text_.substr(at_, escaped ? 2 : 1);
  const bool ends_sentence = is_one_of(first, ".!?");
  std::size_t end = at_ + unit.size();
  while (text_.substr(end).starts_with(unit) || (ends_sentence && is_one_of(byte_at(end), ".!?"))) {
    end += unit.size();
  }
  return end;
}

// Finds the longest exception that covers the token which the other rules found, and moves `end` past it.
Id TokenScanner::find_exception(std::size_t& end) {
  Id found = no_label;
  key_.clear();
  for (std::size_t from = at_, to = end; to - at_ <= longest_exception; from = to, to = unit_end(text_, to)) {
    append_lower_case(key_, text_.substr(from, to - from));
    const Character next = character_at(text_, to);
    const bool inside_word = next.is_alphanumeric() && alphanumeric_at(text_, from);
    if (const Id id = inside_word ? no_label : rules_.exceptions.id(key_); id != no_label) {
      found = id;
      end = to;
    }
    if (next.kind == CharacterKind::space || next.kind == CharacterKind::unspaced) break;
  }
  return found;
}

}  // namespace heed::datasets::detail
