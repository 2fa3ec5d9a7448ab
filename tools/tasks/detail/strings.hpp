#pragma once

#include <algorithm>
#include <heed/core/detail/columns.hpp>
#include <heed/core/shape.hpp>
#include <heed/datasets/detail/io/strings.hpp>
#include <heed/datasets/detail/tokenizers/characters.hpp>

// The helpers for UTF-8 text that the tasks take from the lower layers.
namespace heed::tasks::detail {

using datasets::detail::capitalised;
using datasets::detail::character_at;
using datasets::detail::CharacterKind;
using datasets::detail::is_upper_case;
using datasets::detail::to_lower_case;
using datasets::files::join;
using datasets::files::trim;
using heed::detail::continues_character;
using heed::detail::fit;
using heed::detail::Fitted;
using heed::detail::printable;
using heed::detail::start_of;

inline Index code_points_in(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return !continues_character(byte); });
}

/// `text` with `to` for each occurrence of `from`.
inline std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

}  // namespace heed::tasks::detail
