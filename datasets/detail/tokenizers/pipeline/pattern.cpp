#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <heed/datasets/detail/tokenizers/pipeline/steps.hpp>

namespace heed::datasets::detail {
namespace {

PCRE2_SPTR pcre_bytes(std::string_view text) {
  return reinterpret_cast<PCRE2_SPTR>(text.data());
}

std::string pcre_message(int error) {
  std::array<PCRE2_UCHAR, 256> message{};
  pcre2_get_error_message(error, message.data(), message.size());
  return reinterpret_cast<const char*>(message.data());
}

/// With \w and \W spelled out as Unicode defines them. PCRE2's own leave out the combining marks.
std::string with_unicode_letters(std::string_view expression) {
  constexpr std::string_view letters = R"(\p{L}\p{M}\p{Nd}\p{Nl}\p{Pc}\x{200C}\x{200D})";
  std::string spelled;
  for (bool in_class = false; !expression.empty();) {
    const std::string_view next = expression.substr(0, expression[0] == '\\' ? 2 : 1);
    expression.remove_prefix(next.size());
    if (next == "[" || next == "]") in_class = next == "[";
    if (!in_class && (next == "\\w" || next == "\\W")) {
      spelled += fmt::format("[{}{}]", next == "\\W" ? "^" : "", letters);
    } else {
      spelled += next == "\\w" ? letters : next;
    }
  }
  return spelled;
}

}  // namespace

Pattern::Pattern(std::string_view expression, std::string source, bool is_literal)
    : source_(std::move(source)) {
  int error = 0;
  PCRE2_SIZE offset = 0;
  // In the library that wrote the patterns, ^ and $ match at every line.
  const std::uint32_t options =
      PCRE2_UTF | (is_literal ? PCRE2_LITERAL : PCRE2_UCP | PCRE2_MULTILINE | PCRE2_NEVER_BACKSLASH_C);
  const std::string spelled = is_literal ? std::string(expression) : with_unicode_letters(expression);
  code_ = {pcre2_compile(pcre_bytes(spelled), spelled.size(), options, &error, &offset, nullptr),
           pcre2_code_free};
  if (code_ == nullptr) throw Error("{}: its pattern is malformed: {}", source_, pcre_message(error));
  pcre2_jit_compile(code_.get(), PCRE2_JIT_COMPLETE);
}

Pattern Pattern::of(const heed::detail::JsonFile& step) {
  const bool is_literal = step.at("pattern/Regex").is_null();
  return {step.needed_text(is_literal ? "pattern/String" : "pattern/Regex"), step.name, is_literal};
}

std::vector<ByteRange> Pattern::matches(std::string_view text) const {
  const std::unique_ptr<pcre2_match_data, void (*)(pcre2_match_data*)> match(
      pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
  if (match == nullptr) throw std::bad_alloc();
  std::vector<ByteRange> found;
  for (std::size_t at = 0; at < text.size(); at = found.back().end) {
    const auto find = [&](std::uint32_t options) {
      return pcre2_match(code_.get(), pcre_bytes(text), text.size(), at,
                         options | PCRE2_NO_UTF_CHECK | PCRE2_NOTEMPTY, match.get(), nullptr);
    };
    int result = find(0);
    // Compiled code has a small stack, and the interpreter has the heap.
    if (result == PCRE2_ERROR_JIT_STACKLIMIT) result = find(PCRE2_NO_JIT);
    if (result == PCRE2_ERROR_NOMATCH) break;
    if (result < 0) throw Error("{}: its pattern fails on a text: {}", source_, pcre_message(result));
    const PCRE2_SIZE* ends = pcre2_get_ovector_pointer(match.get());
    found.push_back({ends[0], ends[1]});
  }
  return found;
}

}  // namespace heed::datasets::detail
