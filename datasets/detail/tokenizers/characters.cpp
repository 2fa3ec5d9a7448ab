#include <utf8proc.h>

#include <array>
#include <cstdlib>
#include <heed/datasets/detail/tokenizers/characters.hpp>
#include <memory>

namespace heed::datasets::detail {
namespace {

constexpr char32_t invalid_character = 0xFFFD;
constexpr char32_t zero_width_space = 0x200B;
constexpr char32_t zero_width_joiner = 0x200D;
constexpr std::size_t longest_composed = 256;  // utf8proc sorts a run of accents in quadratic time

bool code_between(char32_t code, char32_t first, char32_t last) {
  return code >= first && code <= last;
}

bool in_unspaced_script(char32_t code) {
  static constexpr std::array<std::pair<char32_t, char32_t>, 9> blocks{{
      {0x0E00, 0x109F},    // Thai, Lao, Tibetan, Myanmar
      {0x1780, 0x17FF},    // Khmer
      {0x3005, 0x312F},    // kana, bopomofo
      {0x31A0, 0x31FF},    // their extensions
      {0x3400, 0x9FFF},    // Han
      {0xA000, 0xA48F},    // Yi
      {0xF900, 0xFAFF},    // Han, compatibility
      {0xFF66, 0xFF9F},    // half-width kana
      {0x20000, 0x3FFFF},  // Han, extensions
  }};
  return std::ranges::any_of(blocks,
                             [&](auto block) { return code_between(code, block.first, block.second); });
}

CharacterKind kind_of_code(char32_t code) {
  if (code == zero_width_space || code == 0x85) return CharacterKind::space;
  if (code_between(code, 0x1F3FB, 0x1F3FF)) return CharacterKind::mark;  // skin tones
  switch (utf8proc_category(static_cast<utf8proc_int32_t>(code))) {
    case UTF8PROC_CATEGORY_LU:
    case UTF8PROC_CATEGORY_LL:
    case UTF8PROC_CATEGORY_LT:
    case UTF8PROC_CATEGORY_LM:
    case UTF8PROC_CATEGORY_LO:
    case UTF8PROC_CATEGORY_NL:
      return in_unspaced_script(code) ? CharacterKind::unspaced : CharacterKind::letter;
    case UTF8PROC_CATEGORY_ND:
      return CharacterKind::digit;
    case UTF8PROC_CATEGORY_MN:
    case UTF8PROC_CATEGORY_MC:
    case UTF8PROC_CATEGORY_ME:
    case UTF8PROC_CATEGORY_CF:
      return CharacterKind::mark;
    case UTF8PROC_CATEGORY_ZS:
    case UTF8PROC_CATEGORY_ZL:
    case UTF8PROC_CATEGORY_ZP:
      return CharacterKind::space;
    default:
      return CharacterKind::symbol;
  }
}

bool is_flag_half(char32_t code) {
  return code_between(code, 0x1F1E6, 0x1F1FF);
}

// Accents, Hangul vowels and finals, and kana voicing marks.
bool may_compose(char32_t code) {
  return code_between(code, 0x300, 0x36F) || code_between(code, 0x1161, 0x11C2) ||
         code_between(code, 0x3099, 0x309A);
}

const utf8proc_uint8_t* utf8proc_bytes(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

}  // namespace

Character wide_character_at(std::string_view text, std::size_t at) {
  utf8proc_int32_t code = 0;
  const auto size = utf8proc_iterate(utf8proc_bytes(text) + at, std::ssize(text.substr(at)), &code);
  if (size <= 0) return {invalid_character, 1, CharacterKind::symbol};
  return {static_cast<char32_t>(code), static_cast<std::uint8_t>(size), kind_of_code(code)};
}

void append_utf8(std::string& text, char32_t code) {
  const bool is_character = code <= 0x10FFFF && !code_between(code, 0xD800, 0xDFFF);
  std::array<utf8proc_uint8_t, 4> bytes{};
  const auto size = utf8proc_encode_char(
      static_cast<utf8proc_int32_t>(is_character ? code : invalid_character), bytes.data());
  text.append(reinterpret_cast<const char*>(bytes.data()), size);
}

std::size_t unit_end(std::string_view text, std::size_t at) {
  const Character first = character_at(text, at);
  at += first.size;
  if (is_flag_half(first.code) && is_flag_half(character_at(text, at).code)) at += first.size;
  for (char32_t previous = first.code;;) {
    const Character next = character_at(text, at);
    const bool goes_on = first.is_alphanumeric() || (previous == zero_width_joiner && next.code >= 0x2000);
    if (next.size == 0 || (next.kind != CharacterKind::mark && (next.kind != first.kind || !goes_on)))
      return at;
    at += next.size;
    previous = next.code;
  }
}

bool is_upper_case(char32_t code) {
  return code < 0x80 ? code_between(code, 'A', 'Z')
                     : utf8proc_isupper(static_cast<utf8proc_int32_t>(code)) != 0;
}

bool is_lower_case(char32_t code) {
  return code < 0x80 ? code_between(code, 'a', 'z')
                     : utf8proc_islower(static_cast<utf8proc_int32_t>(code)) != 0;
}

void append_lower_case(std::string& out, std::string_view text) {
  for (std::size_t at = 0; at < text.size();) {
    if (const auto byte = static_cast<unsigned char>(text[at]); byte < 0x80) {
      out += static_cast<char>(code_between(byte, 'A', 'Z') ? byte | 0x20 : byte);
      ++at;
      continue;
    }
    const Character c = character_at(text, at);
    if (c.kind == CharacterKind::letter) {
      append_utf8(out, utf8proc_tolower(static_cast<utf8proc_int32_t>(c.code)));
    } else {
      out += text.substr(at, c.size);
    }
    at += c.size;
  }
}

std::string to_lower_case(std::string_view text) {
  std::string lower;
  append_lower_case(lower, text);
  return lower;
}

std::string capitalised(std::string_view text) {
  const Character first = character_at(text, 0);
  if (first.kind != CharacterKind::letter) return std::string(text);
  std::string result;
  append_utf8(result, utf8proc_totitle(static_cast<utf8proc_int32_t>(first.code)));
  return result.append(text.substr(first.size));
}

std::optional<std::string> unicode_mapped(std::string_view text, int options) {
  utf8proc_uint8_t* bytes = nullptr;
  const auto size =
      utf8proc_map(utf8proc_bytes(text), std::ssize(text), &bytes, static_cast<utf8proc_option_t>(options));
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(bytes, std::free);
  if (size < 0) return std::nullopt;
  return std::string(reinterpret_cast<const char*>(bytes), size);
}

void compose_accents(std::string& text) {
  bool needed = false;
  for_each_character(text, {0, text.size()}, [&](char32_t code, ByteRange) { needed |= may_compose(code); });
  // Without UTF8PROC_STABLE, unlike `composed`, because released models were trained that way.
  if (needed && text.size() <= longest_composed) text = unicode_mapped(text, UTF8PROC_COMPOSE).value_or(text);
}

std::string composed(std::string_view text) {
  std::string result;
  for (std::size_t begin = 0, end = 0; begin < text.size(); begin = end) {
    bool is_ascii = true;
    for (Character next = character_at(text, end); next.size > 0; next = character_at(text, end)) {
      const bool stands_alone =
          next.kind == CharacterKind::space || (next.code >= 0x4E00 && next.code < 0xA000);
      if (end > begin &&
          (stands_alone || end - begin >= longest_composed * (next.kind == CharacterKind::mark ? 2 : 1)))
        break;
      is_ascii = is_ascii && next.code < 0x80;
      end += next.size;
    }
    const std::string_view part = text.substr(begin, end - begin);
    const auto mapped = is_ascii ? std::nullopt : unicode_mapped(part, UTF8PROC_COMPOSE | UTF8PROC_STABLE);
    result += mapped ? *mapped : part;
  }
  return result;
}

std::vector<std::string_view> split_at_spaces(std::string_view text) {
  std::vector<std::string_view> parts;
  std::size_t begin = 0;
  for (std::size_t at = 0;;) {
    while (at < text.size() && text[at] > ' ' && text[at] <= '~') ++at;
    const Character c = character_at(text, at);
    if (c.kind == CharacterKind::space && !c.is_no_break_space()) {
      if (at > begin) parts.push_back(text.substr(begin, at - begin));
      if (c.size == 0) return parts;
      begin = at + c.size;
    }
    at += c.size;
  }
}

}  // namespace heed::datasets::detail
