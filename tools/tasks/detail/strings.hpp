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
using heed::detail::printable;
using heed::detail::start_of;

inline Index code_points_in(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return !continues_character(byte); });
}

}  // namespace heed::tasks::detail
