#include <heed/datasets/detail/tokenizers/characters.hpp>
#include <heed/datasets/detail/tokenizers/private_text.hpp>

namespace heed::datasets::detail {
namespace {

constexpr int least_private_digits = 6;
constexpr std::string_view symbols_of_a_link = R"(-._~:/?#@!$&'()*+,;=%\|)";

bool is_digit_at(std::string_view text, std::size_t at) {
  return character_at(text, at).kind == CharacterKind::digit;
}

/// The end of the run at `at` of letters, digits and these `symbols`.
std::size_t run_end(std::string_view text, std::size_t at, std::string_view symbols) {
  for (Character next = character_at(text, at); next.size > 0; next = character_at(text, at += next.size)) {
    if (!next.is_alphanumeric() && next.kind != CharacterKind::mark &&
        symbols.find(text[at]) == std::string_view::npos)
      break;
  }
  return at;
}

class Masker {
 public:
  explicit Masker(std::string_view text) : text_(text) {}

  void mask_email_addresses() {
    if (text_.find('@') == std::string_view::npos) return;
    for (std::size_t at = 0; at < text_.size();) {
      const std::size_t sign = run_end(text_, at, "._%+-");
      const bool is_address =
          sign > at && text_.substr(sign).starts_with('@') && character_at(text_, sign + 1).is_alphanumeric();
      const std::size_t end = is_address ? run_end(text_, sign + 1, ".-_") : sign;
      if (is_address) mask(at, end);
      at = end > at ? end : at + character_at(text_, at).size;
    }
  }

  void mask_web_addresses() {
    for (const std::string_view start : {"://", ":\\/\\/", "www.", "Www.", "WWW."}) {
      for (std::size_t at = text_.find(start); at != std::string_view::npos; at = text_.find(start, at)) {
        const std::size_t body = at + start.size();
        const bool is_in_word =
            start[0] != ':' && at > 0 && character_at(text_, at - 1).is_alphanumeric();  // "awww."
        at = is_in_word ? body : run_end(text_, body, symbols_of_a_link);
        mask(body, at);
      }
    }
  }

  /// Like "example.org/page".
  void mask_bare_links() {
    const auto is_letter = [](char byte) { return byte >= 'a' && byte <= 'z'; };
    for (std::size_t at = text_.find('/'); at != std::string_view::npos; at = text_.find('/', at + 1)) {
      std::size_t begin = at;
      while (begin > 0 && is_letter(text_[begin - 1])) --begin;
      if (at - begin < 2 || begin < 2 || text_[begin - 1] != '.') continue;
      while (begin > 0 && static_cast<unsigned char>(text_[begin - 1]) < 0x80 &&
             run_end(text_.substr(0, begin), begin - 1, ".-") == begin)
        --begin;
      at = run_end(text_, at, symbols_of_a_link);
      mask(begin, at);
    }
  }

  void mask_long_numbers() {
    for (std::size_t at = 0; at < text_.size();) {
      const std::size_t begin = at;
      int digits = 0;
      for (std::size_t next = at; is_digit_at(text_, next); next = after_gap(at)) {
        at = next + character_at(text_, next).size;
        ++digits;
      }
      if (digits >= least_private_digits) mask(begin, at);
      if (digits == 0) at += character_at(text_, at).size;
    }
  }

  std::optional<std::string> result;

 private:
  /// Past what may stand between two groups of digits, as in "(555) 010 - 4477".
  std::size_t after_gap(std::size_t at) const {
    if (at < text_.size() && (text_[at] == ',' || text_[at] == '_')) return at + 1;
    for (int count = 0; count < 3; ++count) {
      const Character next = character_at(text_, at);
      if (next.kind != CharacterKind::space &&
          std::u32string_view(U"-./()\u2010\u2011\u2012\u2013").find(next.code) == std::u32string_view::npos)
        break;
      at += next.size;
    }
    return at;
  }

  void mask(std::size_t begin, std::size_t end) {
    for (Character next{}; begin < end; begin += next.size) {
      next = character_at(text_, begin);
      if (!next.is_alphanumeric()) continue;
      if (!result) result = text_;
      result->replace(begin, next.size, next.size, next.kind == CharacterKind::digit ? '0' : 'x');
    }
  }

  std::string_view text_;
};

}  // namespace

std::optional<std::string> masked(std::string_view text) {
  Masker masker(text);
  masker.mask_email_addresses();
  masker.mask_web_addresses();
  masker.mask_bare_links();
  const auto may_be_digit = [](unsigned char byte) { return (byte >= '0' && byte <= '9') || byte >= 0xC0; };
  if (std::ranges::count_if(text, may_be_digit) >= least_private_digits) masker.mask_long_numbers();
  return std::move(masker.result);
}

std::vector<std::string> masked(std::vector<std::string> words) {
  std::string sentence;
  for (const std::string& word : words) sentence.append(word) += ' ';
  if (const std::optional<std::string> hidden = masked(sentence)) {
    for (std::size_t at = 0; std::string & word : words) {
      word = hidden->substr(at, word.size());
      at += word.size() + 1;
    }
  }
  return words;
}

}  // namespace heed::datasets::detail
