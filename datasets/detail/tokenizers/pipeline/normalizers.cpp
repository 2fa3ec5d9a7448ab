#include <heed/datasets/detail/tokenizers/pipeline/steps.hpp>

namespace heed::datasets::detail {
namespace {

/// `change(code, add)` calls `add` with whatever the character becomes.
Normalizer of_each_character(const auto& change) {
  return [change](const AlignedText& from) {
    AlignedText to(from.text().size());
    for_each_character(from.text(), from.all(), [&](char32_t code, ByteRange at) {
      change(code, [&](char32_t result) { to.add(result, from.origin(at)); });
    });
    return to;
  };
}

void add_in_lower_case(char32_t code, const auto& add) {
  if (code < 0x80) return add(code >= 'A' && code <= 'Z' ? code + ('a' - 'A') : code);
  add(utf8proc_tolower(static_cast<utf8proc_int32_t>(code)));
  if (code == U'İ') add(0x307);  // the only letter whose lower case is two characters
}

bool is_bert_control(char32_t code) {
  if (code < 0x7F) return code < ' ' && code != '\t' && code != '\n' && code != '\r';
  return code == 0xFFFD ||
         (category_of(code) >= UTF8PROC_CATEGORY_CC && category_of(code) <= UTF8PROC_CATEGORY_CO);
}

bool is_bert_chinese(char32_t code) {
  static constexpr std::array<std::pair<char32_t, char32_t>, 7> blocks{{
      {0x3400, 0x4DBF},
      {0x4E00, 0x9FFF},
      {0xF900, 0xFAFF},
      {0x20000, 0x2A6DF},
      {0x2A700, 0x2B81F},
      {0x2B920, 0x2CEAF},  // the block starts at 2B820, but not for Hugging Face
      {0x2F800, 0x2FA1F},
  }};
  return code >= blocks[0].first &&
         std::ranges::any_of(blocks, [&](auto block) { return code >= block.first && code <= block.second; });
}

Normalizer bert_normalizer(const JsonFile& step) {
  const bool cleans = step.flag("clean_text", true);
  const bool splits_chinese = step.flag("handle_chinese_chars", true);
  const bool lowers = step.flag("lowercase", true);
  const bool strips_accents = step.flag("strip_accents", lowers);
  return of_each_character([=](char32_t code, const auto& add) {
    if (cleans && is_bert_control(code)) return;
    if (cleans && is_white_space(code)) return add(' ');
    const auto add_in_case = [&](char32_t part) { lowers ? add_in_lower_case(part, add) : add(part); };
    const bool stands_alone = splits_chinese && is_bert_chinese(code);
    if (stands_alone) add(' ');
    if (strips_accents && code >= 0x80) {
      std::array<utf8proc_int32_t, 8> parts{};  // no canonical decomposition has more than 4
      const auto count = utf8proc_decompose_char(static_cast<utf8proc_int32_t>(code), parts.data(),
                                                 parts.size(), UTF8PROC_DECOMPOSE, nullptr);
      for (const char32_t part : std::span(parts).first(count)) {
        if (category_of(part) != UTF8PROC_CATEGORY_MN) add_in_case(part);
      }
    } else {
      add_in_case(code);
    }
    if (stands_alone) add(' ');
  });
}

/// What NFKC turns into letters that join those of the cluster before them.
bool is_compatibility_jamo(char32_t code) {
  return (code >= 0x3131 && code <= 0x318E) || (code >= 0xFFA0 && code <= 0xFFDC);
}

Normalizer unicode_normalizer(bool composes, bool is_compatible) {
  const int options = UTF8PROC_STABLE | (composes ? UTF8PROC_COMPOSE : UTF8PROC_DECOMPOSE) |
                      (is_compatible ? UTF8PROC_COMPAT : 0);
  return [=](const AlignedText& from) {
    AlignedText to(from.text().size());
    ByteRange cluster;
    for (const ByteRange& next : graphemes(from.text())) {
      cluster.end = next.end;
      if (composes && is_compatible && is_compatibility_jamo(character_at(from.text(), next.end).code))
        continue;
      const std::string_view bytes = cluster.of(from.text());
      const auto mapped = bytes.size() == 1 ? std::string(bytes) : unicode_mapped(bytes, options);
      if (!mapped) throw std::bad_alloc();  // the text is valid, so nothing else can have failed
      *mapped == bytes ? to.copy(from, cluster) : to.add(*mapped, from.origin(cluster));
      cluster.begin = cluster.end;
    }
    return to;
  };
}

Normalizer nmt_normalizer() {
  return of_each_character([](char32_t code, const auto& add) {
    constexpr std::u32string_view spaces = U"\t\n\f\r\u1680\u2028\u2029\u2581\uFEFF\uFFFD";
    if (spaces.find(code) != std::u32string_view::npos || (code >= 0x200B && code <= 0x200F)) return add(' ');
    if (code == 0 || (code >= ' ' && code != 0x7F && code != 0x8F && code != 0x9F)) add(code);
  });
}

Normalizer replacing_normalizer(const JsonFile& step) {
  return [pattern = Pattern::of(step), content = step.needed_text("content")](const AlignedText& from) {
    AlignedText to(from.text().size());
    std::size_t done = 0;
    for (const ByteRange& match : pattern.matches(from.text())) {
      to.copy(from, {done, match.begin});
      to.add(content, from.origin({match.end - 1, match.end}));
      done = match.end;
    }
    to.copy(from, {done, from.text().size()});
    return to;
  };
}

Normalizer stripping_normalizer(const JsonFile& step) {
  return [left = step.flag("strip_left", true),
          right = step.flag("strip_right", true)](const AlignedText& from) {
    const ByteRange inner = without_outer_space(from.text(), from.all(), is_white_space);
    if (inner.begin == inner.end && (left || right)) return AlignedText();
    return from.part({left ? inner.begin : 0, right ? inner.end : from.text().size()});
  };
}

Normalizer prepending_normalizer(const JsonFile& step) {
  return [prefix = step.needed_text("prepend")](const AlignedText& from) {
    AlignedText to(from.text().size());
    if (!from.text().empty()) to.add(prefix, from.origin({0, 1}));
    to.copy(from, from.all());
    return to;
  };
}

}  // namespace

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

Normalizer make_normalizer(const JsonFile& step) {
  const std::string type = step.text("type");
  if (type == "BertNormalizer") return bert_normalizer(step);
  if (type == "Precompiled") return make_precompiled_normalizer(step);
  if (type == "NFC" || type == "NFD" || type == "NFKC" || type == "NFKD")
    return unicode_normalizer(type.back() == 'C', type[2] == 'K');
  if (type == "Nmt") return nmt_normalizer();
  if (type == "Replace") return replacing_normalizer(step);
  if (type == "Strip") return stripping_normalizer(step);
  if (type == "Prepend") return prepending_normalizer(step);
  if (type == "Lowercase")
    return of_each_character([](char32_t code, const auto& add) { add_in_lower_case(code, add); });
  if (type == "StripAccents") {
    return of_each_character([](char32_t code, const auto& add) {
      if (category_of(code) < UTF8PROC_CATEGORY_MN || category_of(code) > UTF8PROC_CATEGORY_ME) add(code);
    });
  }
  refuse_type(step,
              "BertNormalizer, Lowercase, NFC, NFD, NFKC, NFKD, Nmt, Precompiled, Prepend, Replace, "
              "Sequence, Strip and StripAccents");
}

}  // namespace heed::datasets::detail
