#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Text that looks the same to a person gets one spelling. Checkpoints rely on the result, so a change needs a
// new version in each tokeniser that calls this.
namespace heed::datasets::detail {

/// Look-alikes that NFKC keeps apart: each ASCII character, and the characters that become it.
inline constexpr std::array<std::pair<std::string_view, std::string_view>, 4> ascii_twins{
    {{"'", "‘’‚‛ʼ´′‹›"}, {"\"", "“”„‟″«»"}, {"-", "‐‑−"}, {".", "。｡"}}};

struct NormalText {
  std::string text;
  /// For each byte of `text`, the bytes of the source that it came from.
  std::vector<std::pair<std::size_t, std::size_t>> origins;
};

enum class Markup : bool { kept, stripped };

/// With compatibility forms (NFKC) and ASCII twins, and without invisible characters; but joiners stay in the
/// scripts and emoji that need them. Markup is HTML's tags and character references. Any bytes are accepted.
/// Nothing if the text is normal already.
std::optional<NormalText> normalised(std::string_view text, Markup markup = Markup::kept);

/// The same without the origins. A text of which nothing would be left stays as it is.
std::string normal_form(std::string_view text);

/// An HTML tag or a character reference.
struct MarkupPiece {
  std::size_t size = 0;  // in bytes
  std::string text;      // what a browser shows for it
};

/// The tag or reference that `text` starts with. Only HTML's common names count, so <user> and <3 are text.
std::optional<MarkupPiece> markup_at(std::string_view text);

}  // namespace heed::datasets::detail
