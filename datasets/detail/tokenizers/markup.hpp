#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace heed::datasets::detail {

/// An HTML tag or a character reference.
struct MarkupPiece {
  std::size_t size = 0;  // in bytes
  std::string text;      // what a browser shows for it
};

/// The one that `text` starts with. Only HTML's usual names count, so <user> and <3 are text.
std::optional<MarkupPiece> markup_at(std::string_view text);

}  // namespace heed::datasets::detail
