#pragma once

#include <functional>
#include <heed/core/detail/json_file.hpp>
#include <heed/core/detail/printable.hpp>
#include <heed/core/error.hpp>
#include <heed/datasets/detail/tokenizers/pipeline/aligned_text.hpp>
#include <span>

// The steps of a tokenizer.json that come before its model. Each is made from its part of that file, and
// throws, naming the part, if that is of an unknown type or damaged.
namespace heed::datasets::detail {

using heed::detail::Json;
using heed::detail::JsonFile;

using Normalizer = std::function<AlignedText(const AlignedText&)>;
Normalizer make_normalizer(const JsonFile& step);
/// SentencePiece's table of replacements.
Normalizer make_precompiled_normalizer(const JsonFile& step);

/// The ranges of a text that are its grapheme clusters.
std::vector<ByteRange> graphemes(std::string_view text);

/// A text and the parts of it that no piece may cross.
struct PreTokens {
  AlignedText text;
  std::vector<ByteRange> words;
};

using PreTokenizer = std::function<void(PreTokens&)>;
PreTokenizer make_pre_tokenizer(const JsonFile& step);

/// The printable character that stands for a byte in a byte-level vocabulary.
char32_t character_of_byte(unsigned char byte);

/// Calls `visit` with the step; or with each of those under `list`, if it is a sequence; or not at all.
void for_each_step(const JsonFile& step, const char* list, const std::function<void(const JsonFile&)>& visit);

[[noreturn]] void refuse_type(const JsonFile& step, std::string_view known);

}  // namespace heed::datasets::detail
