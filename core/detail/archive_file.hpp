#pragma once

#include <functional>
#include <heed/core/archive.hpp>
#include <heed/core/detail/atomic_file.hpp>
#include <heed/core/detail/printable.hpp>
#include <string>
#include <string_view>

// Between an Archive and the bytes of its file, which docs/checkpoints.md specifies. Errors here give the
// cause only: the caller adds the file's name.

namespace heed::detail {

/// The newest version of the layout that this release reads and writes.
inline constexpr std::int64_t format_version = 2;

// HDF5 keeps an attribute or a link of over 4 KB where no checksum covers it, so these two stay well below.
inline constexpr std::size_t max_name_bytes = 1000;
inline constexpr std::size_t max_attribute_bytes = 2048;  // a longer string becomes a dataset
inline constexpr int max_path_depth = 64;
/// The attribute of a text dataset that stands for one string, not for a list.
inline constexpr const char* single_string_attribute = "single_string";

/// The scales of the int8 matrix at PATH lie at this group's PATH.
inline constexpr std::string_view scales_group = "int8_scales";
/// What a reader allows a file to unpack to, beyond 16 times its size.
inline constexpr Index spare_unpacked_bytes = 16 << 20;

void encode_archive(const Archive& archive, const AtomicFile& output);
Archive decode_archive(const std::string& file);

/// Writes the temporary file. The function that it returns no longer needs the archive: it waits for the
/// disk, and replaces `file`.
std::function<void()> stage_archive(const std::string& file, const Archive& archive);

std::string join_path(std::string_view group, std::string_view name);

}  // namespace heed::detail
