#pragma once

#include <cstddef>

// Input past one of these is refused with an Error, before it can exhaust memory.
namespace heed::datasets::limits {

/// Of a line, a CSV row, a sentence or a text.
inline constexpr std::size_t line_bytes = std::size_t{16} << 20U;
/// Of a text.
inline constexpr std::size_t tokens = 1'000'000;
/// Of a sentence whose words the file gives.
inline constexpr std::size_t sentence_tokens = 100'000;
/// Of a row, or members of a JSON object.
inline constexpr std::size_t columns = 100'000;
/// Of a JSON record, or of a list in a cell.
inline constexpr std::size_t values = 1'000'000;
/// Of an entity's type, which each of its words repeats.
inline constexpr std::size_t type_bytes = 1'000;
/// Excel's own limit.
inline constexpr std::size_t sheet_rows = std::size_t{1} << 20U;
/// Nesting of JSON, XML and trees.
inline constexpr std::size_t depth = 1'000;
inline constexpr int folder_depth = 16;
/// A file may unpack to `unpacked_bytes`, or to `unpacked_ratio` times its own size if that is more.
inline constexpr std::size_t unpacked_bytes = std::size_t{32} << 20U;
inline constexpr std::size_t unpacked_ratio = 100;

}  // namespace heed::datasets::limits
