#include <heed/datasets/detail/tokenizers/pipeline/steps.hpp>

namespace heed::datasets::detail {
namespace {

/// What becomes of the delimiters at which a word is split.
enum class Delimiters : std::uint8_t {
  removed,
  isolated,
  merged_with_previous,
  merged_with_next,
  contiguous
};

Delimiters delimiters_of(const JsonFile& step) {
  constexpr std::array<std::string_view, 5> names{"Removed", "Isolated", "MergedWithPrevious",
                                                  "MergedWithNext", "Contiguous"};
  const std::string name = step.text("behavior", "Isolated");
  const auto* found = std::ranges::find(names, name);
  if (found == names.end())
    throw Error(R"({}: the behavior "{}" is not supported)", step.name, heed::detail::shown(name));
  return static_cast<Delimiters>(found - names.begin());
}

/// `find(word, visit)` calls `visit` with each delimiter's range in the word. With `inverts`, the delimiters
/// are what lies between those.
void split_words(PreTokens& tokens, Delimiters behavior, bool inverts, const auto& find) {
  std::vector<ByteRange> parts;
  parts.reserve(tokens.words.size() + 8);
  for (const ByteRange& word : tokens.words) {
    std::size_t done = word.begin;
    bool after_delimiter = false;
    const auto add = [&](std::size_t end, bool is_delimiter) {
      if (end == done) return;
      const bool joins = (behavior == Delimiters::merged_with_previous && is_delimiter && !after_delimiter) ||
                         (behavior == Delimiters::merged_with_next && !is_delimiter && after_delimiter) ||
                         (behavior == Delimiters::contiguous && is_delimiter == after_delimiter);
      if (joins && done > word.begin) {
        parts.back().end = end;
      } else if (!is_delimiter || behavior != Delimiters::removed) {
        parts.push_back({done, end});
      }
      done = end;
      after_delimiter = is_delimiter;
    };
    find(word.of(tokens.text.text()), [&](ByteRange found) {
      add(word.begin + found.begin, inverts);
      add(word.begin + found.end, !inverts);
    });
    add(word.end, inverts);
  }
  tokens.words = std::move(parts);
}

PreTokenizer at_characters(Delimiters behavior, const auto& is_delimiter) {
  return [=](PreTokens& tokens) {
    split_words(tokens, behavior, false, [&](std::string_view word, const auto& visit) {
      for_each_character(word, {0, word.size()}, [&](char32_t code, ByteRange at) {
        if (is_delimiter(code)) visit(at);
      });
    });
  };
}

PreTokenizer at_pattern(const Pattern& pattern, Delimiters behavior, bool inverts) {
  return [=](PreTokens& tokens) {
    split_words(tokens, behavior, inverts, [&](std::string_view word, const auto& visit) {
      for (const ByteRange& match : pattern.matches(word)) visit(match);
    });
  };
}

PreTokenizer at_spaces() {
  return at_characters(Delimiters::removed, [](char32_t code) { return is_white_space(code); });
}

/// In ASCII, symbols like $ and + count too.
PreTokenizer at_punctuation(Delimiters behavior) {
  return at_characters(behavior, [](char32_t code) {
    if (code >= 'a' && code <= 'z') return false;
    return category_of(code) >= UTF8PROC_CATEGORY_PC &&
           category_of(code) <= (code < 0x80 ? UTF8PROC_CATEGORY_SO : UTF8PROC_CATEGORY_PO);
  });
}

/// `write(from, word, to)` adds the new spelling of a word.
void respell_words(PreTokens& tokens, const auto& write) {
  AlignedText to(2 * tokens.text.text().size());
  for (ByteRange& word : tokens.words) {
    const std::size_t begin = to.text().size();
    write(tokens.text, word, to);
    word = {begin, to.text().size()};
  }
  tokens.text = std::move(to);
}

/// GPT-2's (Radford et al., 2019): a word takes the space before it along, and is spelt by its bytes.
PreTokenizer byte_level(const JsonFile& step) {
  const Pattern words(R"('(?:[stmd]|re|ve|ll)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)",
                      step.name);
  return [adds_space = step.flag("add_prefix_space", true),
          split = step.flag("use_regex", true) ? at_pattern(words, Delimiters::isolated, false)
                                               : nullptr](PreTokens& tokens) {
    if (adds_space) {
      respell_words(tokens, [](const AlignedText& from, ByteRange word, AlignedText& to) {
        if (from.text()[word.begin] != ' ') to.add(' ', from.origin({word.begin, word.begin + 1}));
        to.copy(from, word);
      });
    }
    if (split) split(tokens);
    respell_words(tokens, [](const AlignedText& from, ByteRange word, AlignedText& to) {
      for (std::size_t at = word.begin; at < word.end; ++at)
        to.add(character_of_byte(from.text()[at]), from.origin({at, at + 1}));
    });
  };
}

/// SentencePiece's: a space becomes a marker (▁) that opens the next word.
PreTokenizer metaspace(const JsonFile& step) {
  const char32_t marker = character_at(step.text("replacement", "▁"), 0).code;
  const std::string scheme =
      step.flag("add_prefix_space", true) ? step.text("prepend_scheme", "always") : "never";
  if (scheme != "always" && scheme != "first" && scheme != "never") {
    throw Error(R"({}: the prepend_scheme "{}" is not supported)", step.name, heed::detail::shown(scheme));
  }
  const auto is_marker = [=](char32_t code) { return code == marker; };
  return [=, always = scheme == "always", at_start = scheme == "first",
          split = step.flag("split", true) ? at_characters(Delimiters::merged_with_next, is_marker)
                                           : nullptr](PreTokens& tokens) {
    respell_words(tokens, [&](const AlignedText& from, ByteRange word, AlignedText& to) {
      for_each_character(from.text(), word, [&](char32_t code, ByteRange at) {
        const ByteRange origin = from.origin(at);
        const bool lacks_marker = at.begin == word.begin && code != ' ' && code != marker;
        if (lacks_marker && (always || (at_start && origin.begin == 0))) to.add(marker, origin);
        to.add(code == ' ' ? marker : code, origin);
      });
    });
    if (split) split(tokens);
  };
}

}  // namespace

char32_t character_of_byte(unsigned char byte) {
  if (byte <= ' ') return 0x100 + byte;
  if (byte >= 0x7F && byte <= 0xA0) return 0x121 + (byte - 0x7F);
  return byte == 0xAD ? 0x143 : byte;
}

PreTokenizer make_pre_tokenizer(const JsonFile& step) {
  const std::string type = step.text("type");
  if (type == "ByteLevel") return byte_level(step);
  if (type == "Metaspace") return metaspace(step);
  if (type == "WhitespaceSplit") return at_spaces();
  if (type == "Punctuation") return at_punctuation(delimiters_of(step));
  if (type == "Split") return at_pattern(Pattern::of(step), delimiters_of(step), step.flag("invert", false));
  if (type == "Whitespace") return at_pattern({R"(\w+|[^\w\s]+)", step.name}, Delimiters::removed, true);
  if (type == "BertPreTokenizer") {
    return [spaces = at_spaces(), punctuation = at_punctuation(Delimiters::isolated)](PreTokens& tokens) {
      spaces(tokens);
      punctuation(tokens);
    };
  }
  if (type == "Digits") {
    return at_characters(
        step.flag("individual_digits", false) ? Delimiters::isolated : Delimiters::contiguous,
        [](char32_t code) {
          return category_of(code) >= UTF8PROC_CATEGORY_ND && category_of(code) <= UTF8PROC_CATEGORY_NO;
        });
  }
  refuse_type(step,
              "BertPreTokenizer, ByteLevel, Digits, Metaspace, Punctuation, Sequence, Split, Whitespace and "
              "WhitespaceSplit");
}

}  // namespace heed::datasets::detail
