#include <heed/datasets/detail/tokenizers/pipeline/steps.hpp>

namespace heed::datasets::detail {

std::vector<ByteRange> graphemes(std::string_view text) {
  constexpr std::size_t longest = 1024;  // ordering a cluster's marks takes quadratic time
  std::vector<ByteRange> clusters;
  utf8proc_int32_t state = 0;
  utf8proc_int32_t previous = 0;
  for_each_character(text, {0, text.size()}, [&](char32_t code, ByteRange at) {
    const auto next = static_cast<utf8proc_int32_t>(code);
    const bool breaks = utf8proc_grapheme_break_stateful(std::exchange(previous, next), next, &state);
    if (breaks || clusters.empty() || at.end - clusters.back().begin > longest) clusters.push_back(at);
    clusters.back().end = at.end;
  });
  return clusters;
}

char32_t character_of_byte(unsigned char byte) {
  if (byte <= ' ') return 0x100 + byte;
  if (byte >= 0x7F && byte <= 0xA0) return 0x121 + (byte - 0x7F);
  return byte == 0xAD ? 0x143 : byte;
}

void for_each_step(const JsonFile& step, const char* list,
                   const std::function<void(const JsonFile&)>& visit) {
  if (step.root.is_null()) return;
  if (step.needed_text("type") != "Sequence") return visit(step);
  for (const JsonFile& inner : step.list(list)) for_each_step(inner, list, visit);
}

void refuse_type(const JsonFile& step, std::string_view known) {
  throw Error(R"({}: the type "{}" is not supported, only {})", step.name,
              heed::detail::shown(step.text("type")), known);
}

}  // namespace heed::datasets::detail
